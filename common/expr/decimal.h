#pragma once

// Exact arithmetic on numbers written as text, for those that common/batch/exact.h leaves out.

#include <string>
#include <string_view>

#include "common/batch/exact.h"

namespace convoy {

// A sign, digits with perhaps a point, and perhaps an exponent within a double's range.
bool is_decimal(std::string_view text);

// The others take only such text.
int compare_decimals(std::string_view a, std::string_view b);
// By one of + - * and %. `b` is not zero for the last.
std::string calculate(std::string_view a, char sign, std::string_view b);
// `b` is not zero. `scale` may also be `servers_decimals` or `needed_decimals`.
std::string divide_decimals(std::string_view a, std::string_view b, int scale, Rounding rounding);

// A number taken apart. `digits` has no sign, and no zeros before another digit.
struct Unscaled {
  std::string_view digits;
  int scale = 0;
};
// The decimals that PostgreSQL gives a quotient: enough for 16 significant digits.
int servers_scale(Unscaled dividend, Unscaled divisor);
std::string print_decimal(bool is_negative, Unscaled number);

}  // namespace convoy
