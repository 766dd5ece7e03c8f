#pragma once

// The parts of a query that Teradata writes or means differently. Their expressions are already
// rewritten.

#include "coordinator/sql/node.h"

namespace convoy::sql {

// TOP, QUALIFY, SAMPLE and ORDER BY, in any SELECT at the top level of `nodes`.
Nodes translate_query(Span nodes);
// What stands in the parentheses of OVER.
Nodes translate_window(const Node& function, Span window);
// The entries of ORDER BY, with NULL as the lowest value.
Nodes with_nulls_lowest(Span entries);

}  // namespace convoy::sql
