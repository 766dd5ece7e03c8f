#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// A column's definition or a table's constraint. Empty if nothing is left of it.
Nodes translate_table_element(Span element, Dialect dialect);

// Teradata allows names that PostgreSQL reserves.
Nodes quote_names(Span nodes);

}  // namespace convoy::sql
