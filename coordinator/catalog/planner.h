#pragma once

#include <vector>

#include "coordinator/sql/settings.h"

namespace convoy::catalog {

// For a session that runs compiled statements. The server has no statistics for a case-blind key,
// and so expects a join on one to give far too many rows. It would then sort both sides, and
// compile the plan to machine code, each of which takes longer than the hash join.
inline std::vector<Setting> planner_settings(const sql::Settings& settings) {
  if (settings.is_postgres) return {};
  return {{"enable_mergejoin", "off"}, {"jit", "off"}};
}

}  // namespace convoy::catalog
