#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// Rewrites Teradata's functions, operators and query forms, at every depth. Each way of writing a
// cast becomes a Cast node.
Nodes rewrite_expressions(Span nodes, Dialect dialect);

}  // namespace convoy::sql
