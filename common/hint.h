#pragma once

// A hint in several wordings, which name a job script's attributes, the options of a one-line
// command, or the commands of an older utility. The code that fails, often a worker, does not know
// which command was run. So the hint carries them all, and the console picks one.

#include <cstdint>
#include <string>
#include <string_view>

namespace convoy {

enum class Audience : uint8_t { Script, OneLine, Utility };

constexpr char wording_separator = '\x1E';

// Any may be empty, if there is nothing for that user to try.
inline std::string hint_for_each(std::string_view script, std::string_view one_line,
                                 std::string_view utility = {}) {
  return std::string(script) + wording_separator + std::string(one_line) + wording_separator +
         std::string(utility);
}

// A hint with one wording serves all.
inline std::string_view wording_for(Audience audience, std::string_view hint) {
  if (hint.find(wording_separator) == std::string_view::npos) return hint;
  for (auto skipped = static_cast<int>(audience); skipped > 0; --skipped) {
    hint.remove_prefix(hint.find(wording_separator) + 1);
  }
  return hint.substr(0, hint.find(wording_separator));
}

}  // namespace convoy
