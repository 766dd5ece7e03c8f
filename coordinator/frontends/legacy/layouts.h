#pragma once

#include <functional>
#include <map>

#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// The commands that follow a .LAYOUT of MultiLoad, TPump or FastExport.
class LayoutReader {
 public:
  // False, with nothing taken, if the statement is none of them. Throws Failure.
  bool take(Statement& statement);
  // Refuses DML, or a field's value, in which DROP TRAILING BLANKS would have no effect.
  void check_trimmed(const script::Group& group, const Statement& where) const;

  Layout layout;

 private:
  void read_field(Statement& statement, bool is_filler);
  void move_to(uint64_t position, const Statement& statement);

  std::optional<uint64_t> next_position_ = 1;  // Unless a field of varying size has come.
  std::vector<std::string> trimmed_;           // In lower case.
};

// A script's layouts, and the IMPORT that names one. Calls throw Failure.
class Layouts {
 public:
  // False, with nothing taken, unless the statement begins a layout or adds to one.
  bool take(Statement& statement);
  // What follows IMPORT, as a task with no consumer. `read_application` takes what follows each
  // APPLY.
  Task read_import(Statement& statement,
                   const std::function<Application()>& read_application) const;

 private:
  std::map<std::string, LayoutReader> named_;
  LayoutReader* open_ = nullptr;
};

}  // namespace convoy::legacy
