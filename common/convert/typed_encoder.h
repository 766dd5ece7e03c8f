#pragma once

#include "common/batch/typed_row.h"
#include "common/messages/value_type.h"

#include <span>

namespace convoy::fast_path {

// From a typed value straight to the binary COPY form of a column. It writes the length and the
// value that the column's Encoder would make of the value's text, or returns false.
class TypedEncoder {
 public:
  TypedEncoder(const ValueType& type, bool takes_null, uint64_t most_characters);

  // Encodes the values in order, one with each encoder. It returns the size of what it has put into
  // the room of `out`, or 0 if an encoder has declined.
  static size_t encode_all(std::span<const TypedEncoder> encoders, std::string_view values,
                           Buffer& out);

 private:
  bool encode(std::string_view& values, char*& out) const;
  bool encode_decimal(int64_t unscaled, int scale, char*& out) const;

  TypeKind kind_;
  bool takes_null_;
  uint64_t most_bytes_;
  int most_whole_digits_ = typed::Decimal::most_digits;
  int most_scale_ = typed::Decimal::most_digits;
};

}  // namespace convoy::fast_path
