#pragma once

// What a shell does to a script before a utility reads it.

#include <set>
#include <string>
#include <vector>

namespace convoy::check {

struct HereDocument {
  std::string command;  // Its line.
  size_t line = 0;
  std::string
      text;  // After an empty line for each that comes before it, so that line numbers hold.
  bool expands = true;
};
std::vector<HereDocument> here_documents(std::string_view shell_script);

struct StandIns {
  std::string text;
  std::vector<std::string> names;
  std::set<size_t> lines;  // That have one.
};
// A word of the same length takes the place of each ${name}, {{name}} and %%name%%. With
// `is_shell`, so it does for $name and for the output of a command.
StandIns with_stand_ins(std::string text, bool is_shell);

}  // namespace convoy::check
