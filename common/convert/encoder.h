#pragma once

// Text to PostgreSQL's binary COPY form, one function per type. An encoder gives the value that the
// server would read from the same text, or refuses; where only the server can know, it says so.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/buffer.h"
#include "common/convert/value.h"
#include "common/messages/batch.h"
#include "common/text.h"

namespace convoy {

enum class Verdict : uint8_t { Ok, AskServer, Invalid, OutOfRange, TooLong, WouldCut };

// `text` is storable and, unless the type is text or bytea, trimmed and not empty. `out` has room
// for its size plus `encoder_slack`, and is moved past the value.
using Encoder = Verdict (*)(std::string_view text, int32_t modifier, char*& out);
constexpr size_t encoder_slack = 32;

Encoder encoder_for(TypeKind kind, bool session_is_utc);
Cause explain(Verdict verdict, const ValueType& type, std::string_view text);

// What the encoder for `type` is to be given.
inline Value without_blanks(Value value, bool blank_is_null) {
  if (!blank_is_null || (!value->empty() && value->front() > ' ' && value->back() > ' ')) {
    return value;
  }
  const auto text = trim(*value);
  return text.empty() ? Value() : text;
}

template <class Integer>
Integer byte_swapped(Integer value) {
  static_assert(std::endian::native == std::endian::little);
  auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
  if constexpr (sizeof bits == 2) bits = __builtin_bswap16(bits);
  if constexpr (sizeof bits == 4) bits = __builtin_bswap32(bits);
  if constexpr (sizeof bits == 8) bits = __builtin_bswap64(bits);
  return static_cast<Integer>(bits);
}

template <class Integer>
void put_big_endian(char*& out, Integer value) {
  value = byte_swapped(value);
  std::memcpy(out, &value, sizeof value);
  out += sizeof value;
}

template <class Integer>
void append_big_endian(Buffer& out, Integer value) {
  char* to = out.room(sizeof value);
  put_big_endian(to, value);
  out.grow(sizeof value);
}

inline int64_t read_big_endian(std::string_view bytes) {
  uint64_t value = (bytes[0] & 0x80) != 0 ? ~uint64_t{0} : 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return static_cast<int64_t>(value);
}

}  // namespace convoy
