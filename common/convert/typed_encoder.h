#pragma once

#include "common/batch/typed_row.h"
#include "common/messages/value_type.h"

namespace convoy::fast_path {

// From a typed value straight to the binary COPY form of a column. It writes the length and the
// value that the column's Encoder would make of the value's text, or returns false.
class TypedEncoder {
 public:
  // `out` must have room for the value's data and so many bytes more.
  static constexpr size_t slack = 32;

  TypedEncoder(const ValueType& type, bool takes_null, uint64_t most_characters);

  bool operator()(typed::Value value, char*& out) const;

 private:
  bool encode_decimal(int64_t unscaled, int scale, char*& out) const;

  TypeKind kind_;
  bool takes_null_;
  uint64_t most_bytes_;
  int most_whole_digits_ = typed::Decimal::most_digits;
  int most_scale_ = typed::Decimal::most_digits;
};

}  // namespace convoy::fast_path
