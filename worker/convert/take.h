#pragma once

// Each removes what it finds from the start of the text.

#include <string_view>

#include "common/text.h"

namespace convoy {

inline bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// Returns how many digits it took.
template <class Number>
int take_digits(std::string_view& text, int most, Number& value) {
  int count = 0;
  for (value = 0; count < most && !text.empty() && is_digit(text[0]); ++count) {
    value = value * 10 + (text[0] - '0');
    text.remove_prefix(1);
  }
  return count;
}

}  // namespace convoy
