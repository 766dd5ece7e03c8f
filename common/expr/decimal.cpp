#include "common/expr/decimal.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "common/text.h"

namespace convoy {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

constexpr int64_t largest_exponent = 400;
constexpr size_t longest_text = 1000;
constexpr int quotient_decimals = 38;

// `digits` divided by ten to the power of `scale`.
struct Decimal {
  Integer digits;
  int scale = 0;
};

Integer power_of_ten(int exponent) { return pow(Integer(10), static_cast<unsigned>(exponent)); }

std::optional<Decimal> read(std::string_view text) {
  const auto take_sign = [&] {
    const bool is_negative = text.starts_with('-');
    if (is_negative || text.starts_with('+')) text.remove_prefix(1);
    return is_negative ? -1 : 1;
  };
  if (text.size() > longest_text) return std::nullopt;
  const int sign = take_sign();
  Decimal number;
  bool has_point = false;
  bool has_digits = false;
  for (; !text.empty() && to_lower(text[0]) != 'e'; text.remove_prefix(1)) {
    if (is_digit(text[0])) {
      number.digits = number.digits * 10 + (text[0] - '0') * sign;
      number.scale += has_point ? 1 : 0;
      has_digits = true;
    } else if (text[0] != '.' || std::exchange(has_point, true)) {
      return std::nullopt;
    }
  }
  if (!has_digits) return std::nullopt;
  if (text.empty()) return number;
  text.remove_prefix(1);
  const int exponent_sign = take_sign();
  const int64_t exponent = parse_integer(text).value_or(-1);
  if (exponent < 0 || exponent > largest_exponent) return std::nullopt;
  number.scale -= static_cast<int>(exponent) * exponent_sign;
  return number;
}

Decimal value_of(std::string_view text) { return read(text).value_or(Decimal()); }

// Cuts towards zero.
Decimal with_scale(const Decimal& number, int scale) {
  if (scale == number.scale) return number;
  return {scale > number.scale ? number.digits * power_of_ten(scale - number.scale)
                               : number.digits / power_of_ten(number.scale - scale),
          scale};
}

std::string print(const Decimal& number) {
  const auto [digits, scale] = with_scale(number, std::max(number.scale, 0));
  auto text = abs(digits).str();
  if (scale > 0) {
    text.insert(0, std::max(0, scale + 1 - static_cast<int>(text.size())), '0');
    text.insert(text.size() - scale, ".");
  }
  return digits < 0 ? '-' + text : text;
}

Decimal rounded(const Decimal& number, int scale) {
  const auto longer = with_scale(number, scale + 1);
  return {(longer.digits + 5 * longer.digits.sign()) / 10, scale};
}

}  // namespace

bool is_decimal(std::string_view text) { return read(text).has_value(); }

int compare_decimals(std::string_view a, std::string_view b) {
  const auto left = value_of(a);
  const auto right = value_of(b);
  const int scale = std::max(left.scale, right.scale);
  return with_scale(left, scale).digits.compare(with_scale(right, scale).digits);
}

std::optional<std::string> calculate(std::string_view a, char sign, std::string_view b,
                                     bool is_whole) {
  const auto left = value_of(a);
  const auto right = value_of(b);
  if (sign == '*') return print({left.digits * right.digits, left.scale + right.scale});
  const int scale = std::max(left.scale, right.scale);
  const auto first = with_scale(left, scale).digits;
  const auto second = with_scale(right, scale).digits;
  if (sign != '/') return print({sign == '+' ? first + second : first - second, scale});
  if (second == 0) return std::nullopt;
  if (is_whole) return print({first / second});
  auto quotient =
      rounded({first * power_of_ten(quotient_decimals + 1) / second, quotient_decimals + 1},
              quotient_decimals);
  while (quotient.scale > 0 && quotient.digits % 10 == 0) {
    quotient = with_scale(quotient, quotient.scale - 1);
  }
  return print(quotient);
}

}  // namespace convoy
