#pragma once

// Exact arithmetic on numbers written as text.

#include <optional>
#include <string>
#include <string_view>

namespace convoy {

// A sign, digits with perhaps a point, and perhaps an exponent within a double's range.
bool is_decimal(std::string_view text);

// The others take only such text.
int compare_decimals(std::string_view a, std::string_view b);
// By one of + - * /. Nothing for a division by zero. A quotient is cut to a whole number if
// `is_whole`, and otherwise has 38 decimals unless fewer are exact.
std::optional<std::string> calculate(std::string_view a, char sign, std::string_view b,
                                     bool is_whole);

}  // namespace convoy
