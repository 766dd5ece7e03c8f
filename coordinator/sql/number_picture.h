#pragma once

#include "coordinator/sql/node.h"

namespace convoy::sql {

// SQL that prints the number `value` by a FORMAT, as wide as that is. It fails for a value that the
// FORMAT has no room or no sign for. Throws Failure for a FORMAT that it cannot print by.
Nodes print_number(Span value, const std::string& phrase);

}  // namespace convoy::sql
