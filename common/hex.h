#pragma once

#include <string>
#include <string_view>

#include "common/text.h"

namespace convoy {

// A byte for each pair of digits, which the caller knows to be hexadecimal.
inline std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i + 1 < digits.size(); i += 2) {
    bytes += static_cast<char>(hex_value(digits[i]) * 16 + hex_value(digits[i + 1]));
  }
  return bytes;
}

}  // namespace convoy
