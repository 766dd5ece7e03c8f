#pragma once

// Encoders for typed values and for the usual spellings of text, which read eight digits at once
// and have few branches. Each writes the length and the value that the type's Encoder would, or
// returns false and leaves `out` alone. They may read `slack` bytes from the start of the text,
// whatever its size, and write as many after the length.

#include <algorithm>
#include <array>
#include <limits>

#include "common/batch/datum.h"
#include "common/batch/exact.h"
#include "common/calendar.h"
#include "common/convert/encoder.h"

namespace convoy::fast_path {

constexpr size_t slack = Datum::slack;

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

// The digits that a numeric column takes on each side of the point.
struct Digits {
  int whole = Datum::most_scale;
  int fraction = Datum::most_scale;
};

// As the server has it: a count, a weight, a sign and a scale, then digits in base 10000. `groups`
// has four of those, of which the first has the weight `top`.
[[gnu::always_inline]] inline void put_numeric(uint64_t groups, int top, int minus, int scale,
                                               char*& out) {
  // The server pays for each group, so zeros at either end are left out.
  const int leading = std::countl_zero(groups | 1) / 16;
  const int count = groups == 0 ? 0 : 4 - leading - std::countr_zero(groups) / 16;
  put_big_endian(out, 8 + count * 2);
  put_big_endian(out, count << 16 | static_cast<uint16_t>(top - leading));
  put_big_endian(out, minus << 30 | scale);
  put_big_endian(out, groups << leading * 16);
  out -= 8 - count * 2;
}

[[gnu::always_inline]] inline bool encode_exact(Datum value, Digits most, char*& out) {
  const int scale = value.scale();
  const uint64_t all = exact::magnitude(value.number());
  const int most_digits = std::min(most.whole + scale, 16 - (-scale & 3));
  if (scale > most.fraction || std::cmp_greater_equal(all, exact::powers_of_ten[most_digits])) {
    return false;
  }
  const uint64_t scaled = all * exact::powers_of_ten[-scale & 3];
  const auto pair_of = [](uint64_t eight_digits) {
    const auto digits = static_cast<uint32_t>(eight_digits);
    return uint64_t{digits / 10'000} << 16 | digits % 10'000;
  };
  put_numeric(pair_of(scaled / 100'000'000) << 32 | pair_of(scaled % 100'000'000),
              3 - (scale + 3) / 4, value.number() < 0 ? 1 : 0, scale, out);
  return true;
}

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
  put_numeric(groups, 1, minus, scale, out);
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
  return year > 0 && calendar::count_days(year, pair(2), pair(3), days);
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

template <class Integer>
[[gnu::always_inline]] inline bool put(int64_t value, char*& out) {
  if (!std::in_range<Integer>(value)) return false;
  put_big_endian(out, int32_t{sizeof(Integer)});
  put_big_endian(out, static_cast<Integer>(value));
  return true;
}

// YYYY-MM-DD HH:MM:SS, perhaps with a T and up to six decimals. It takes that from the front of
// `text`.
inline bool take_timestamp(std::string_view& text, int64_t& microseconds) {
  int64_t days = 0;
  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || text[13] != ':' ||
      text[16] != ':' || !read_date(text.substr(0, 10), days)) {
    return false;
  }
  const uint64_t clock = load_digits(text.data() + 11) & 0xFFFF00FFFF00FFFF;
  const uint64_t pairs = clock * 10 + (clock >> 8);
  const auto pair = [&](int index) { return static_cast<int64_t>(pairs >> (index * 24) & 0xFF); };
  if (non_digits(clock) != 0 || pair(0) > 23 || pair(1) > 59 || pair(2) > 59) return false;
  microseconds = (((days * 24 + pair(0)) * 60 + pair(1)) * 60 + pair(2)) * 1'000'000;
  size_t end = 19;
  if (text.size() > 20 && text[19] == '.' && is_digit(text[20])) {
    for (int64_t unit = 100'000; ++end < text.size() && is_digit(text[end]); unit /= 10) {
      if (unit == 0) return false;
      microseconds += (text[end] - '0') * unit;
    }
  }
  text.remove_prefix(end);
  return true;
}

// One of the above, picked for a column.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const ValueType& type, bool session_is_utc);

  [[gnu::always_inline]] bool operator()(Datum value, char*& out) const {
    if (value.is(Kind::Text)) [[likely]] {
      return encode(value.text(), out);
    }
    return encode_typed(value, out);
  }
  // Whether the value's own bytes are its binary form. They may be too many for the call above.
  bool takes_as_it_is(Datum value) const {
    return kind_ == TypeKind::Text ? value.is(Kind::Text) && value.text().size() <= most_bytes_
                                   : kind_ == TypeKind::Bytea && value.is(Kind::Bytes);
  }

 private:
  using Kind = Datum::Kind;

  [[gnu::always_inline]] bool encode(std::string_view text, char*& out) const {
    switch (kind_) {
      case TypeKind::Text: return encode_text(text, short_bytes_, out);
      case TypeKind::Numeric: return encode_numeric(text, text_digits_, out);
      case TypeKind::Date: return encode_date(text, out);
      case TypeKind::Int2: return encode_integer<int16_t>(text, out);
      case TypeKind::Int4: return encode_integer<int32_t>(text, out);
      case TypeKind::Int8: return encode_integer<int64_t>(text, out);
      default: return encode_short(text, out);
    }
  }

  // By the type's general encoder, for text that needs nothing done to it first.
  bool encode_short(std::string_view text, char*& out) const;

  [[gnu::always_inline]] bool encode_typed(Datum value, char*& out) const {
    const int64_t number = value.number();
    const bool is_whole = value.is(Kind::Exact) && value.scale() == 0;
    switch (kind_) {
      case TypeKind::Bool: return value.is(Kind::Boolean) && put<int8_t>(number, out);
      case TypeKind::Int2: return is_whole && put<int16_t>(number, out);
      case TypeKind::Int4: return is_whole && put<int32_t>(number, out);
      case TypeKind::Int8: return is_whole && put<int64_t>(number, out);
      case TypeKind::Float4:
        return value.is(Kind::Real) &&
               put<int32_t>(std::bit_cast<int32_t>(static_cast<float>(value.floating())), out);
      case TypeKind::Float8: return value.is(Kind::Double) && put<int64_t>(number, out);
      case TypeKind::Numeric: return value.is(Kind::Exact) && encode_exact(value, digits_, out);
      case TypeKind::Date: return value.is(Kind::Date) && put<int32_t>(number, out);
      case TypeKind::Time: return value.is(Kind::Time) && put<int64_t>(number, out);
      case TypeKind::Timestamp: return value.is(Kind::Timestamp) && put<int64_t>(number, out);
      case TypeKind::TimestampTz: return value.is(Kind::TimestampTz) && put<int64_t>(number, out);
      case TypeKind::Uuid: return value.is(Kind::Uuid) && encode_text(value.text(), 16, out);
      default: return false;
    }
  }

  TypeKind kind_ = TypeKind::Other;
  convoy::Encoder general_ = nullptr;  // For the types that write a few bytes.
  Digits digits_;
  Digits text_digits_{8, 7};  // Those of them that are read at once.
  uint32_t most_bytes_ = UINT32_MAX;
  uint32_t short_bytes_ = slack;
};

}  // namespace convoy::fast_path
