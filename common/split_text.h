#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convoy {

// Empty parts are kept, so there is always one part more than there are separators: "/a/" split at
// '/' is "", "a" and "".
inline std::vector<std::string> split_text(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

}  // namespace convoy
