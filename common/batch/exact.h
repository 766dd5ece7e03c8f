#pragma once

// The quick cases of exact numbers: those whose digits fit in 64 bits. Each function gives NULL for
// any other, which is then left to code that works on text.

#include <array>
#include <utility>

#include "common/batch/datum.h"

namespace convoy {

enum class Rounding : uint8_t { TowardsZero, HalfAwayFromZero, HalfToEven, Down, Up };

namespace exact {

__extension__ using Wide = __int128;

constexpr auto powers_of_ten = [] {
  std::array<int64_t, Datum::most_scale + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

inline Datum narrowed(Wide digits, int scale) {
  return digits == static_cast<int64_t>(digits) && scale <= Datum::most_scale
             ? Datum::exact(static_cast<int64_t>(digits), scale)
             : Datum();
}

// For a scale that is no less than its own.
inline Wide digits_at(Datum value, int scale) {
  return Wide{value.number()} * powers_of_ten[scale - value.scale()];
}

// Digits, perhaps with a minus before them and a point among them.
inline Datum parse(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.size() - 1 >= Datum::most_scale || text.back() == '.') return {};
  int64_t digits = 0;
  size_t point = 0;  // How many characters go up to and include it.
  for (size_t i = 0; i < text.size(); ++i) {
    const auto digit = static_cast<unsigned char>(text[i] - '0');
    if (digit <= 9) {
      digits = digits * 10 + digit;
    } else if (text[i] != '.' || std::exchange(point, i + 1) != 0) {
      return {};
    }
  }
  return Datum::exact(is_negative ? -digits : digits,
                      point == 0 ? 0 : static_cast<int>(text.size() - point));
}

// For any type of integer. `divisor` is positive.
template <class Integer>
Integer divide(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  const Integer quotient = dividend / divisor;
  const int sign = dividend < 0 ? -1 : 1;
  const Integer rest = (dividend - quotient * divisor) * sign;
  const Integer lack = divisor - rest;
  bool grows = false;
  switch (rounding) {
    case Rounding::TowardsZero: break;
    case Rounding::HalfAwayFromZero: grows = rest >= lack; break;
    case Rounding::HalfToEven: grows = rest > lack || (rest == lack && quotient % 2 != 0); break;
    case Rounding::Down: grows = sign < 0 && rest != 0; break;
    case Rounding::Up: grows = sign > 0 && rest != 0; break;
  }
  return quotient + (grows ? sign : 0);
}

inline Datum rescaled(Datum value, int scale, Rounding rounding) {
  if (scale < 0 || scale > Datum::most_scale) return {};
  if (scale >= value.scale()) return narrowed(digits_at(value, scale), scale);
  return Datum::exact(divide(value.number(), powers_of_ten[value.scale() - scale], rounding),
                      scale);
}

// Whether it has no more than `count` digits before the point.
inline bool has_whole_digits(Datum value, int count) {
  const int all = count + value.scale();
  return all >= 0 &&
         (all > Datum::most_scale || std::cmp_less(magnitude(value.number()), powers_of_ten[all]));
}

}  // namespace exact
}  // namespace convoy
