#include "common/convert/number_text.h"

#include <algorithm>
#include <optional>

#include "common/convert/format_phrase.h"
#include "common/text.h"

namespace convoy {
namespace {

// Bounds the zeros that a short text can ask for.
constexpr int64_t largest_exponent = 9999;

struct Number {
  bool is_negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;

  int64_t decimals() const { return std::ssize(fraction) - exponent; }
};

bool is_sign(char c) { return c == '-' || c == '+'; }

std::optional<Number> parse_number(std::string_view text) {
  const auto take_minus = [&] {
    const bool is_minus = text.starts_with('-');
    if (is_minus || text.starts_with('+')) text.remove_prefix(1);
    return is_minus;
  };
  const auto take_digits = [&] {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
  };
  Number number;
  number.is_negative = take_minus();
  number.whole = take_digits();
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.fraction = take_digits();
  }
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (text.empty()) return number;
  if (to_lower(text[0]) != 'e') return std::nullopt;
  text.remove_prefix(1);
  const bool is_small = take_minus();
  const auto exponent = parse_integer(take_digits());
  if (!exponent || *exponent > largest_exponent || !text.empty()) return std::nullopt;
  number.exponent = is_small ? -*exponent : *exponent;
  return number;
}

// `dropped` is not empty, and follows the digit `last`.
bool rounds_up(char last, std::string_view dropped, Rounding rounding) {
  if (rounding == Rounding::TowardsZero || dropped[0] < '5') return false;
  const bool is_half =
      dropped[0] == '5' && dropped.find_first_not_of('0', 1) == std::string_view::npos;
  return !is_half || rounding == Rounding::HalfAwayFromZero || (last - '0') % 2 == 1;
}

Rescaled write_number(const Number& number, int scale, Rounding rounding, std::string& digits) {
  // Zeros in front leave a digit before the point, and room for a carry.
  digits.assign(1 + std::max<int64_t>(0, -number.exponent) + std::max(0, -scale), '0');
  digits.append(number.whole).append(number.fraction);
  auto outcome = Rescaled::Exactly;
  if (const int64_t excess = number.decimals() - scale; excess <= 0) {
    digits.append(-excess, '0');
  } else {
    const size_t kept = digits.size() - excess;
    if (digits.find_first_not_of('0', kept) != std::string::npos) outcome = Rescaled::WithLoss;
    const bool is_directed = rounding == Rounding::Down || rounding == Rounding::Up;
    if (is_directed
            ? outcome == Rescaled::WithLoss && number.is_negative == (rounding == Rounding::Down)
            : rounds_up(digits[kept - 1], std::string_view(digits).substr(kept), rounding)) {
      size_t place = kept - 1;
      for (; digits[place] == '9'; --place) digits[place] = '0';
      ++digits[place];
    }
    digits.resize(kept);
  }
  digits.append(std::max(0, -scale), '0');
  const size_t decimals = std::max(0, scale);
  const size_t first = digits.find_first_not_of('0');
  digits.erase(0, std::min(first, digits.size() - decimals - 1));
  if (decimals > 0) digits.insert(digits.size() - decimals, 1, '.');
  if (number.is_negative && first != std::string::npos) digits.insert(0, 1, '-');
  return outcome;
}

}  // namespace

bool remove_number_marks(std::string_view text, std::string& plain) {
  char sign = 0;
  const auto take_leading_sign = [&] {
    if (sign != 0 || text.empty() || !is_sign(text[0])) return;
    sign = text[0];
    text = trim(text.substr(1));
  };
  if (!text.empty() && is_sign(text.back())) {
    sign = text.back();
    text = trim(text.substr(0, text.size() - 1));
  }
  take_leading_sign();
  if (text.starts_with('$')) text = trim(text.substr(1));
  take_leading_sign();

  const auto whole = text.substr(0, text.find_first_not_of("0123456789,"));
  const auto rest = text.substr(whole.size());
  // Nobody writes 125 as 0,125, so that comma is a decimal mark.
  const bool has_decimal_comma = whole.size() == 5 && whole.starts_with("0,");
  if ((whole.empty() && !rest.starts_with('.')) || !is_well_grouped(whole) || has_decimal_comma ||
      rest.find_first_not_of("0123456789.eE+-") != std::string_view::npos) {
    return false;
  }
  plain.assign(sign == '-' ? "-" : "").append(text);
  std::erase(plain, ',');
  return true;
}

Rescaled rescale(std::string_view text, int scale, Rounding rounding, std::string& result) {
  const auto number = parse_number(text);
  return number ? write_number(*number, scale, rounding, result) : Rescaled::NotANumber;
}

std::string_view round_excess(std::string_view text, int scale, Rounding rounding,
                              std::string& scratch) {
  // The last few characters settle it for most values.
  size_t start = text.size();
  while (start > 0 && is_digit(text[start - 1])) --start;
  const auto last_digits = static_cast<int64_t>(text.size() - start);
  if (start == 0 ? scale >= 0 : text[start - 1] == '.' && last_digits <= scale) return text;

  const auto number = parse_number(text);
  if (!number || number->decimals() <= scale) return text;
  write_number(*number, scale, rounding, scratch);
  return scratch;
}

}  // namespace convoy
