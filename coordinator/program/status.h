#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/messages/split.h"

namespace convoy::program {

// What the imports or the export between one BEGIN and its END have done.
struct Totals {
  Counts counts;
  std::vector<std::pair<std::string, Tally>> tables;  // As the script names them.

  void add(const std::string& table, const Tally& tally);
  Tally of_all_tables() const;
};

// What a script can know of its own run so far.
struct Status {
  int64_t error_code = 0;   // Of the last request.
  int64_t error_level = 0;  // The highest severity of any request.
  int64_t return_code = 0;  // The same, and the utility's own errors count too.
  int64_t system_code = 0;  // Of the last OS command.
  int64_t activity_count = 0;
  Tally activity;  // Of the last request.
  Totals totals;

  std::optional<int64_t> exit_code;  // Whoever sets it ends the program.
  // Nothing really runs. So a file that an earlier instruction would write may be missing.
  bool is_predicted = false;

  void raise(int64_t code) { return_code = std::max(return_code, code); }
  // By the name that BTEQ has for it, such as ERRORCODE.
  std::optional<int64_t> find(std::string_view name) const;
};

}  // namespace convoy::program
