#pragma once

#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// The commands that follow a .LAYOUT of MultiLoad or TPump.
class LayoutReader {
 public:
  // False, with nothing taken, if the statement is none of them. Throws Failure.
  bool take(Statement& statement);
  // Refuses DML, or a field's value, in which DROP TRAILING BLANKS would have no effect.
  void check_trimmed(std::vector<std::string> texts, const Statement& where) const;

  Layout layout;

 private:
  void read_field(Statement& statement, bool is_filler);
  void move_to(uint64_t position, const Statement& statement);

  std::optional<uint64_t> next_position_ = 1;  // Unless a field of varying size has come.
  std::vector<std::string> trimmed_;           // In lower case.
};

}  // namespace convoy::legacy
