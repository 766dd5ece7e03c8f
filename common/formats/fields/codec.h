#pragma once

// One field of a fixed layout, to and from PostgreSQL's text.

#include <optional>

#include "common/batch/datum.h"
#include "common/buffer.h"
#include "common/charset.h"
#include "common/convert/encoder.h"
#include "common/formats/field_layout.h"

namespace convoy {

// Little-endian, up to 8 bytes.
inline uint64_t read_unsigned(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}
template <class Integer>
void append_integer(Buffer& out, Integer value, size_t bytes = sizeof(Integer)) {
  out.append({reinterpret_cast<const char*>(&value), bytes});
}

// A decoder appends a value's text, or nothing for the filler of a NULL that is no value. It
// returns false if the bytes are neither. An encoder is given text that is trimmed and not empty.
using FieldDecoder = bool(std::string_view bytes, const FieldLayout& layout, Buffer& out);
using FieldEncoder = Verdict(std::string_view text, const FieldLayout& layout, Buffer& out);

FieldDecoder decode_bytes;
FieldEncoder encode_bytes;

// Of a number or a date, which then need not become text. NULL leaves the field to its decoder.
Datum binary_value(const FieldLayout& layout, std::string_view bytes);

Cause refusal(const SchemaField& field, std::string sqlstate, std::string message);

class FieldCodec {
 public:
  explicit FieldCodec(const std::string& charset, Conversions conversions = {});

  // `value` points into `bytes` or `scratch`.
  std::optional<Cause> decode(const SchemaField& field, std::string_view bytes, Buffer& scratch,
                              Value& value);
  // Appends the field with its count or padding. Sets `value` to NULL if it stands for that.
  std::optional<Cause> encode(const SchemaField& field, Value& value, Buffer& out);

  // Appends `text` in the character set. False if it has no exact form there.
  bool append_text(std::string_view text, Buffer& out);
  Cause bad_text(const SchemaField& field, std::string_view text) const;

 private:
  std::optional<Cause> append_data(const SchemaField& field, std::string_view text, Buffer& out);

  std::string charset_name_;
  std::optional<Charset> charset_;
  std::string blank_;
  bool rounds_to_even_;
  Buffer plain_;
  std::string rounded_;
};

}  // namespace convoy
