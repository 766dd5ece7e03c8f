#include "common/convert/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace convoy {
namespace {

constexpr auto powers_of_ten = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Removes a sign, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

// Adds the leading digits to `value`, which wraps if there are many, and returns them.
[[gnu::always_inline]] inline std::string_view take_digits(std::string_view& text,
                                                           uint64_t& value) {
  size_t count = 0;
  for (; count < text.size() && is_digit(text[count]); ++count) {
    value = value * 10 + (text[count] - '0');
  }
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

std::string_view without_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

enum class NumericSign : uint16_t {
  Plus = 0,
  Minus = 0x4000,
  NotANumber = 0xC000,
  Infinity = 0xD000,
  MinusInfinity = 0xF000
};

// The digits that follow are in base 10000; `weight` is the power of the first.
[[gnu::always_inline]] inline void put_numeric_header(char*& out, int digits, int weight,
                                                      NumericSign sign, int scale) {
  put_big_endian(out, static_cast<int16_t>(digits));
  put_big_endian(out, static_cast<int16_t>(weight));
  put_big_endian(out, static_cast<uint16_t>(sign));
  put_big_endian(out, static_cast<int16_t>(scale));
}

// For at most 15 digits, of which `scale` follow the point.
void put_short_numeric(char*& out, uint64_t value, int scale, NumericSign sign) {
  const int fraction_groups = (scale + 3) / 4;
  value *= powers_of_ten[fraction_groups * 4 - scale];
  // A local pointer, since the compiler must assume that writing through `out` may change it.
  char* to = out;
  if (value < 100'000'000) {
    // The server pays for each group, so a zero at either end is left out.
    const auto high = static_cast<uint32_t>(value) / 10000;
    const auto low = static_cast<uint32_t>(value) % 10000;
    const int count = (high != 0 ? 1 : 0) + (low != 0 ? 1 : 0);
    put_numeric_header(to, count, (high != 0 ? 1 : 0) - fraction_groups, sign, scale);
    put_big_endian(to, high != 0 ? high << 16 | low : low << 16);
    to -= ptrdiff_t{2 - count} * 2;
  } else {
    const int count =
        3 + (value >= powers_of_ten[12] ? 1 : 0) + (value >= powers_of_ten[16] ? 1 : 0);
    put_numeric_header(to, count, count - fraction_groups - 1, sign, scale);
    for (int group = count - 1; group >= 0; --group, value /= 10000) {
      char* place = to + ptrdiff_t{group} * 2;
      put_big_endian(place, static_cast<uint16_t>(value % 10000));
    }
    to += ptrdiff_t{count} * 2;
  }
  out = to;
}

// `digits` starts with one that is not zero, and `point` of them come before the point.
bool overflows(std::string_view digits, int point, DeclaredDigits declared) {
  const int kept = point + declared.scale;
  if (digits.empty() || kept < 0) return false;
  const auto size = static_cast<size_t>(kept);
  const bool rounds_up = size < digits.size() && digits[size] >= '5';
  const bool carries = rounds_up && digits.find_first_not_of('9') >= size;
  return (kept > 0 || carries) && point + (carries ? 1 : 0) > declared.whole_digits;
}

// The server rounds to the declared scale when it receives the value.
Verdict put_long_numeric(char*& out, std::string_view whole, std::string_view fraction,
                         int exponent, NumericSign sign, int32_t modifier) {
  const auto written = std::string(whole).append(fraction);
  const auto significant = without_leading_zeros(written);
  const int point =
      static_cast<int>(significant.size()) - static_cast<int>(fraction.size()) + exponent;
  if (modifier >= 0 && overflows(significant, point, DeclaredDigits(modifier))) {
    return Verdict::OutOfRange;
  }

  const int padding = -point & 3;
  auto digits = std::string(padding, '0').append(significant);
  digits.append(-digits.size() & 3, '0');
  put_numeric_header(out, static_cast<int>(digits.size() / 4), (point + padding) / 4 - 1, sign,
                     std::max(0, static_cast<int>(fraction.size()) - exponent));
  for (size_t i = 0; i < digits.size(); i += 4) {
    auto group = std::string_view(digits).substr(i, 4);
    uint64_t value = 0;
    take_digits(group, value);
    put_big_endian(out, static_cast<uint16_t>(value));
  }
  return Verdict::Ok;
}

Verdict put_special_numeric(char*& out, std::string_view text, int32_t modifier) {
  auto sign = NumericSign::NotANumber;
  if (!same_word(text, "nan")) {
    sign = take_sign(text) ? NumericSign::MinusInfinity : NumericSign::Infinity;
    if (!is_one_of(text, {"inf", "infinity"})) return Verdict::Invalid;
    if (modifier >= 0) return Verdict::OutOfRange;
  }
  put_numeric_header(out, 0, 0, sign, 0);
  return Verdict::Ok;
}

[[gnu::noinline]] Verdict put_any_numeric(char*& out, std::string_view text, int32_t modifier) {
  auto rest = text;
  const auto sign = take_sign(rest) ? NumericSign::Minus : NumericSign::Plus;
  uint64_t unused = 0;
  const auto whole = take_digits(rest, unused);
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = take_digits(rest, unused);
  }
  if (whole.empty() && fraction.empty()) return put_special_numeric(out, text, modifier);
  uint64_t exponent = 0;
  bool small = false;
  if (!rest.empty()) {
    if (to_lower(rest[0]) != 'e') return Verdict::Invalid;
    rest.remove_prefix(1);
    small = take_sign(rest);
    const auto written = take_digits(rest, exponent);
    if (written.empty() || !rest.empty()) return Verdict::Invalid;
    if (written.size() > 4) return Verdict::AskServer;
  }
  // Near the type's own limits.
  if (whole.size() + fraction.size() > 1000) return Verdict::AskServer;
  return put_long_numeric(out, whole, fraction, static_cast<int>(exponent) * (small ? -1 : 1), sign,
                          modifier);
}

}  // namespace

template <class Integer>
Verdict encode_integer(std::string_view text, int32_t /*modifier*/, char*& out) {
  const bool negative = take_sign(text);
  uint64_t magnitude = 0;
  const auto digits = take_digits(text, magnitude);
  if (!text.empty()) [[unlikely]] {
    const bool zero_fraction =
        text[0] == '.' && text.find_first_not_of('0', 1) == std::string_view::npos;
    if (!zero_fraction || (digits.empty() && text.size() == 1)) return Verdict::Invalid;
  } else if (digits.empty()) {
    return Verdict::Invalid;
  }
  const uint64_t limit = uint64_t{std::numeric_limits<Integer>::max()} + (negative ? 1 : 0);
  if (magnitude > limit || (digits.size() > 19 && without_leading_zeros(digits).size() > 19)) {
    return Verdict::OutOfRange;
  }
  put_big_endian(out, static_cast<Integer>(negative ? 0 - magnitude : magnitude));
  return Verdict::Ok;
}

template <class Float>
Verdict encode_float(std::string_view text, int32_t /*modifier*/, char*& out) {
  const bool negative = take_sign(text);
  if (text.starts_with('-') || text.starts_with('+')) return Verdict::Invalid;
  Float value = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) {
    // Hexadecimal floats are up to the server's C library.
    return starts_with_word(text, "0x") ? Verdict::AskServer : Verdict::Invalid;
  }
  const bool overflowed = std::isinf(value) && !is_letter(text[0]);
  const bool vanished = value == 0 && text.find_first_of("123456789") < text.find_first_of("eE");
  if (overflowed || vanished) return Verdict::OutOfRange;
  using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
  put_big_endian(out, std::bit_cast<Bits>(negative ? -value : value));
  return Verdict::Ok;
}

Verdict encode_numeric(std::string_view text, int32_t modifier, char*& out) {
  // The usual case, in one pass: a few digits that the column holds as they are.
  const bool negative = text[0] == '-';
  const size_t start = negative ? 1 : 0;
  size_t point = text.size();
  uint64_t value = 0;
  bool is_fast = text.size() <= 15;
  for (size_t i = start; is_fast && i < text.size(); ++i) {
    if (const auto digit = static_cast<unsigned char>(text[i] - '0'); digit <= 9) {
      value = value * 10 + digit;
    } else {
      is_fast = text[i] == '.' && point == text.size();
      point = i;
    }
  }
  const auto whole = static_cast<int>(point - start);
  const auto scale = static_cast<int>(text.size() - std::min(point + 1, text.size()));
  const DeclaredDigits declared(modifier);
  if (!is_fast || whole + scale == 0 ||
      (modifier >= 0 && (scale > declared.scale || whole > declared.whole_digits))) {
    return put_any_numeric(out, text, modifier);
  }
  put_short_numeric(out, value, scale, negative ? NumericSign::Minus : NumericSign::Plus);
  return Verdict::Ok;
}

template Verdict encode_integer<int16_t>(std::string_view, int32_t, char*&);
template Verdict encode_integer<int32_t>(std::string_view, int32_t, char*&);
template Verdict encode_integer<int64_t>(std::string_view, int32_t, char*&);
template Verdict encode_float<float>(std::string_view, int32_t, char*&);
template Verdict encode_float<double>(std::string_view, int32_t, char*&);

}  // namespace convoy
