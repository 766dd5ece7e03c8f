#pragma once

// Teradata's forms whose translation depends on the type of their operand.

#include "coordinator/sql/operands.h"

namespace convoy::sql {

// At every depth of translated SQL, but not in subqueries.
void resolve_typed_forms(Nodes& nodes, const Operands& operands);

}  // namespace convoy::sql
