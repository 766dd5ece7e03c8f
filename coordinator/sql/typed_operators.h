#pragma once

#include "coordinator/sql/operands.h"

namespace convoy::sql {

// Converts operands as Teradata's operators do. What is inside brackets is left alone.
void resolve_operators(Nodes& nodes, const Operands& operands);

}  // namespace convoy::sql
