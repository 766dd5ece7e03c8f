#pragma once

// What a shell does to a script before a utility reads it.

#include <set>
#include <string>
#include <vector>

namespace convoy::check {

struct HereDocument {
  std::string command;  // The pipeline that reads it.
  size_t line = 0;
  // After an empty line for each that comes before it, so that line numbers hold.
  std::string text;
  bool expands = true;
};
std::vector<HereDocument> here_documents(std::string_view shell_script);

struct StandIns {
  std::string text;
  std::vector<std::string> names;
  std::set<size_t> lines;              // That have one.
  std::set<size_t> lines_of_any_form;  // Those where one may be more than a name before a dot.
};
// A word of the same length takes the place of each ${name}, {{name}} and %%name%%. With
// `is_shell`, so it does for $name and for the output of a command.
StandIns with_stand_ins(std::string_view text, bool is_shell);

}  // namespace convoy::check
