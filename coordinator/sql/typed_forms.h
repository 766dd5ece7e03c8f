#pragma once

// Teradata's forms whose translation depends on the type of their operand.

#include <functional>

#include "coordinator/sql/node.h"

namespace convoy::sql {

struct FoundType {
  uint32_t oid = 0;  // 0 if it is not known.
  int32_t modifier = -1;
};
using TypeFinder = std::function<FoundType(Span value)>;

// At every depth of translated SQL, but not in subqueries.
void resolve_typed_forms(Nodes& nodes, const TypeFinder& find_type);

}  // namespace convoy::sql
