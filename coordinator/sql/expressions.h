#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// Whether what PostgreSQL's parser takes for a call is a function or a cast that only Teradata has.
bool has_teradata_call(Span nodes);

// Rewrites Teradata's functions, operators and query forms, at every depth. Each way of writing a
// cast becomes a Cast node.
Nodes rewrite_expressions(Span nodes, Dialect dialect);

}  // namespace convoy::sql
