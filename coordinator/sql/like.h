#pragma once

#include "coordinator/sql/node.h"

namespace convoy::sql {

// In Teradata's LIKE, a backslash is a character like any other unless ESCAPE names it.
Nodes without_default_escape(Span nodes);

}  // namespace convoy::sql
