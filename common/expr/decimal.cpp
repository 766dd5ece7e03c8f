#include "common/expr/decimal.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <optional>

#include "common/calendar.h"
#include "common/messages/plan.h"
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

// For a scale that is no less than its own.
Decimal with_scale(const Decimal& number, int scale) {
  if (scale == number.scale) return number;
  return {number.digits * power_of_ten(scale - number.scale), scale};
}

// As on the server, 1e3 is 1000.
Decimal value_of(std::string_view text) {
  const auto number = read(text).value_or(Decimal());
  return with_scale(number, std::max(number.scale, 0));
}

std::string print(const Decimal& number) {
  return print_decimal(number.digits < 0, {abs(number.digits).str(), number.scale});
}

// The first digit in base 10000, and its power.
std::pair<int64_t, int64_t> leading_group(Unscaled number) {
  if (number.digits == "0") return {0, 0};
  const int64_t exponent = std::ssize(number.digits) - 1 - number.scale;
  const int64_t weight = calendar::floor_divide(exponent, 4);
  int64_t group = 0;
  for (int64_t i = 0; i <= exponent - weight * 4; ++i) {
    group = group * 10 + (i < std::ssize(number.digits) ? number.digits[i] - '0' : 0);
  }
  return {group, weight};
}

}  // namespace

bool is_decimal(std::string_view text) { return read(text).has_value(); }

int compare_decimals(std::string_view a, std::string_view b) {
  const auto left = value_of(a);
  const auto right = value_of(b);
  const int scale = std::max(left.scale, right.scale);
  return with_scale(left, scale).digits.compare(with_scale(right, scale).digits);
}

std::string calculate(std::string_view a, char sign, std::string_view b) {
  const auto left = value_of(a);
  const auto right = value_of(b);
  if (sign == '*') return print({left.digits * right.digits, left.scale + right.scale});
  const int scale = std::max(left.scale, right.scale);
  const auto first = with_scale(left, scale).digits;
  const auto second = with_scale(right, scale).digits;
  return print({sign == '+'   ? first + second
                : sign == '-' ? first - second
                              : first % second,
                scale});
}

std::string divide_decimals(std::string_view a, std::string_view b, int scale, Rounding rounding) {
  const auto left = value_of(a);
  const auto right = value_of(b);
  const bool drops_zeros = scale == needed_decimals;
  if (drops_zeros) scale = quotient_decimals;
  if (scale == servers_decimals) {
    scale =
        servers_scale({abs(left.digits).str(), left.scale}, {abs(right.digits).str(), right.scale});
  }
  Decimal quotient{
      exact::divide<Integer>(left.digits * right.digits.sign() * power_of_ten(scale + right.scale),
                             abs(right.digits) * power_of_ten(left.scale), rounding),
      scale};
  for (; drops_zeros && quotient.scale > 0 && quotient.digits % 10 == 0; --quotient.scale) {
    quotient.digits /= 10;
  }
  return print(quotient);
}

int servers_scale(Unscaled dividend, Unscaled divisor) {
  const auto [first, first_weight] = leading_group(dividend);
  const auto [second, second_weight] = leading_group(divisor);
  const auto weight = static_cast<int>(first_weight - second_weight - (first <= second ? 1 : 0));
  return std::min(std::max({16 - weight * 4, dividend.scale, divisor.scale}), 1000);
}

std::string print_decimal(bool is_negative, Unscaled number) {
  std::string text(is_negative ? "-" : "");
  text.append(std::max<int64_t>(0, number.scale + 1 - std::ssize(number.digits)), '0');
  text.append(number.digits);
  if (number.scale > 0) text.insert(text.size() - number.scale, ".");
  return text;
}

}  // namespace convoy
