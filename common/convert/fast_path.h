#pragma once

// Encoders for the usual spellings, which read eight digits at once and have few branches. Each
// writes the length and the value that the type's Encoder would, or returns false and leaves `out`
// alone. They may read `slack` bytes from the start of the text, whatever its size, and write as
// many after the length.

#include <algorithm>
#include <array>
#include <limits>

#include "common/convert/encoder.h"

namespace convoy::fast_path {

constexpr size_t slack = 64;

// The byte of each digit becomes its value.
inline uint64_t load_digits(const char* text) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  return bytes ^ 0x3030303030303030;
}

// Exact up to the first byte that is no digit.
inline uint64_t non_digits(uint64_t digits) {
  return (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
}

// The first `count` of eight, and at least one, moved to the end.
inline uint64_t right_aligned(uint64_t digits, size_t count) { return digits << (64 - count * 8); }

// The first four digits as a number in the low half, and the others in the high half.
inline uint64_t fours_of(uint64_t digits) {
  const uint64_t pairs = (digits * 2561 >> 8) & 0x00FF00FF00FF00FF;
  return (pairs * 6553601 >> 16) & 0x0000FFFF0000FFFF;
}

inline uint64_t number_of(uint64_t digits) { return fours_of(digits) * 42949672960001 >> 32; }

template <class Integer>
[[gnu::always_inline]] inline bool encode_integer(std::string_view text, char*& out) {
  const size_t minus = *text.data() == '-' ? 1 : 0;
  const size_t count = text.size() - minus;
  const char* const start = text.data() + minus;
  uint64_t value = 0;
  if (count - 1 < 8) {
    const uint64_t digits = right_aligned(load_digits(start), count);
    if (non_digits(digits) != 0) return false;
    value = number_of(digits);
  } else {
    if (count - 1 >= 16) return false;
    const uint64_t high = right_aligned(load_digits(start), count - 8);
    const uint64_t low = load_digits(start + count - 8);
    if ((non_digits(high) | non_digits(low)) != 0) return false;
    value = number_of(high) * 100'000'000 + number_of(low);
  }
  if (value > uint64_t{std::numeric_limits<Integer>::max()}) return false;
  put_big_endian(out, int32_t{sizeof(Integer)});
  put_big_endian(out, static_cast<Integer>((value ^ (0 - minus)) + minus));
  return true;
}

// The digits that a numeric column takes on each side of the point, up to these.
struct Digits {
  int whole = 8;
  int fraction = 7;
};

// As the server has it: a count, a weight, a sign and a scale, then digits in base 10000.
[[gnu::always_inline]] inline bool encode_numeric(std::string_view text, Digits most, char*& out) {
  const int minus = *text.data() == '-' ? 1 : 0;
  const char* const start = text.data() + minus;
  if (text.size() - 1 > 16) return false;
  const int size = static_cast<int>(text.size()) - minus;
  const uint64_t first = load_digits(start);
  const int whole = std::min(std::countr_zero(non_digits(first)) / 8, size);
  const int scale = std::max(size - whole - 1, 0);
  if (whole == 0 || whole > most.whole || scale > most.fraction ||
      (whole < size && start[whole] != '.')) {
    return false;
  }
  const uint64_t fraction = load_digits(start + whole + 1) & ((uint64_t{1} << scale * 8) - 1);
  if (non_digits(fraction) != 0) return false;
  const uint64_t before = fours_of(right_aligned(first, whole));
  const uint64_t after = fours_of(fraction);
  const uint64_t groups =
      before << 48 | (before & 0xFFFF00000000) | (after & 0xFFFF) << 16 | after >> 32;
  // The server pays for each group, so zeros at either end are left out.
  const int leading = std::countl_zero(groups | 1) / 16;
  const int count = groups == 0 ? 0 : 4 - leading - std::countr_zero(groups) / 16;
  const auto weight = static_cast<uint16_t>(1 - leading);
  put_big_endian(out, 8 + count * 2);
  put_big_endian(out, count << 16 | weight);
  put_big_endian(out, minus << 30 | scale);
  put_big_endian(out, groups << leading * 16);
  out -= 8 - count * 2;
  return true;
}

// From 2000-01-01, for a date that exists. Year 0 is 1 BC.
[[gnu::always_inline]] inline bool count_days(int64_t year, int month, int day, int64_t& days) {
  static constexpr std::array lengths{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  static constexpr std::array since_march{306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
  if (month < 1 || month > 12 || day < 1 || year < -4713) return false;
  // Counting years from March puts the leap day last. Adding a multiple of 400 years keeps the
  // calendar, and makes the divisions round down.
  const auto shifted = static_cast<uint32_t>(year + 4800);
  if (day > lengths[month - 1]) {
    const bool leap = shifted % 4 == 0 && (shifted % 100 != 0 || shifted % 400 == 0);
    if (month != 2 || day > 29 || !leap) return false;
  }
  const auto from_march = [](uint32_t y) {
    return int64_t{y} * 365 + y / 4 - y / 100 + y / 100 / 4;
  };
  days = from_march(shifted - static_cast<uint32_t>(month < 3)) + since_march[month - 1] + day - 1 -
         (from_march(6799) + since_march[0]);
  return true;
}

// YYYY-MM-DD. It reads no more than the text.
[[gnu::always_inline]] inline bool read_date(std::string_view text, int64_t& days) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const uint64_t first = load_digits(text.data());
  const uint64_t digits = (first & 0xFFFFFFFF) | (first >> 8 & 0xFFFF00000000) |
                          (load_digits(text.data() + 2) & 0xFFFF000000000000);
  if (non_digits(digits) != 0) return false;
  const uint64_t pairs = digits * 10 + (digits >> 8);
  const auto pair = [&](int index) { return static_cast<int>(pairs >> (index * 16) & 0xFF); };
  const int year = pair(0) * 100 + pair(1);
  return year > 0 && count_days(year, pair(2), pair(3), days);
}

[[gnu::always_inline]] inline bool encode_date(std::string_view text, char*& out) {
  int64_t days = 0;
  if (!read_date(text, days)) return false;
  put_big_endian(out, int32_t{4});
  put_big_endian(out, static_cast<int32_t>(days));
  return true;
}

// `most_bytes` is within the slack.
[[gnu::always_inline]] inline bool encode_text(std::string_view text, size_t most_bytes,
                                               char*& out) {
  if (text.size() > most_bytes) return false;
  put_big_endian(out, static_cast<int32_t>(text.size()));
  std::memcpy(out, text.data(), 32);
  if (most_bytes > 32) std::memcpy(out + 32, text.data() + 32, 32);
  out += text.size();
  return true;
}

// One of the above, picked for a column.
class Encoder {
 public:
  Encoder() = default;
  explicit Encoder(const ValueType& type);

  [[gnu::always_inline]] bool operator()(std::string_view text, char*& out) const {
    switch (kind_) {
      case TypeKind::Text: return encode_text(text, most_bytes_, out);
      case TypeKind::Numeric: return encode_numeric(text, digits_, out);
      case TypeKind::Date: return encode_date(text, out);
      case TypeKind::Int2: return encode_integer<int16_t>(text, out);
      case TypeKind::Int4: return encode_integer<int32_t>(text, out);
      case TypeKind::Int8: return encode_integer<int64_t>(text, out);
      default: return false;
    }
  }

 private:
  TypeKind kind_ = TypeKind::Other;
  Digits digits_;
  size_t most_bytes_ = slack;
};

}  // namespace convoy::fast_path
