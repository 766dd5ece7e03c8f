#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Rewrites what depends on the columns in scope: aliases that are used outside ORDER BY, and forms
// that depend on their operand's type. A statement that PostgreSQL would run keeps its meaning.
void resolve_in_scopes(pg::Connection& session, sql::Nodes& statement);

}  // namespace convoy::catalog
