#pragma once

// Where the blanks that end a value come from.

#include "coordinator/sql/node.h"

namespace convoy::sql {

// The last operand of a ||, or else the value itself, and then each operand within it whose text
// may end it. Empty for a comparison, a sum or a query.
std::vector<Span> ending_values(Span value);

}  // namespace convoy::sql
