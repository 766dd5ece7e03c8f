#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/text.h"

namespace convoy::pg {

inline std::string quote_name(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

inline std::string quote_names(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const auto& name : names) quoted.push_back(quote_name(name));
  return join(quoted);
}

// Every session has standard_conforming_strings on.
inline std::string quote_literal(std::string_view text) {
  return '\'' + replace_all(text, "'", "''") + '\'';
}

// The value of an array parameter.
inline std::string array_of(const std::vector<std::string>& elements) {
  std::vector<std::string> quoted;
  quoted.reserve(elements.size());
  for (const auto& element : elements) {
    quoted.push_back('"' + replace_all(replace_all(element, "\\", "\\\\"), "\"", "\\\"") + '"');
  }
  return '{' + join(quoted, ",") + '}';
}

inline std::string array_of(const std::vector<uint32_t>& numbers) {
  std::string text;
  for (const uint32_t number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return '{' + text + '}';
}

}  // namespace convoy::pg
