#pragma once

// The DML of an Update or Stream operator, bound to the catalog. Members correspond by position to
// the fields of proto/changes.capnp.

#include <cstdint>
#include <string>
#include <vector>

namespace convoy {

// What one Tally counts: the statements of one DML group on one table.
struct TallyLabel {
  uint32_t group = 0;  // From 0, over all branches.
  std::string table;   // As the script names it.
};

struct ChangePlan {
  std::vector<TallyLabel> tallies;
  std::vector<std::string> tables;        // Those that it changes, quoted and qualified.
  std::vector<std::string> error_tables;  // All that it may write to.
};

}  // namespace convoy
