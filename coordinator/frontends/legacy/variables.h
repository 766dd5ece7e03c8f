#pragma once

#include <ctime>
#include <map>

#include "coordinator/frontends/legacy/statement.h"
#include "coordinator/program/status.h"

namespace convoy::legacy {

// The &variables of MultiLoad, TPump and FastExport.
class Variables {
 public:
  // What the system variables tell of. The status is null where a script may use none of them.
  struct Run {
    const program::Status* status = nullptr;
    std::vector<std::string> tables;  // &SYSINSCNT2 is of the second.
    std::time_t began = 0;
  };

  void set(const std::string& name, std::string value);
  // The statement with the value of each variable in its place. Throws Failure.
  Statement substitute(const Statement& statement, const Run& run) const;

 private:
  std::map<std::string, std::string> values_;
};

// Whether it needs the SQL before it to have run.
bool asks_for_return_code(const Statement& statement);

}  // namespace convoy::legacy
