#pragma once

// A hint in two wordings: one names a script's attributes, and the other the options of a one-line
// command. The code that fails, often a worker, does not know which command was run. So the hint
// carries both, and the console picks one.

#include <string>
#include <string_view>

namespace convoy {

enum class Audience : bool { Script, OneLine };

constexpr char wording_separator = '\x1E';

// Either may be empty, if there is nothing for that user to try.
inline std::string hint_for_each(std::string_view script, std::string_view one_line) {
  return std::string(script).append(1, wording_separator).append(one_line);
}

// A hint with one wording serves both.
inline std::string_view wording_for(Audience audience, std::string_view hint) {
  const size_t separator = hint.find(wording_separator);
  if (separator == std::string_view::npos) return hint;
  return audience == Audience::Script ? hint.substr(0, separator) : hint.substr(separator + 1);
}

}  // namespace convoy
