#pragma once

// HELP and SHOW. docs/reports.md lists their forms.

#include "coordinator/catalog/execute.h"

namespace convoy::catalog {

// The queries that give the statement's answers. Throws pg::Error, which is 3807 for a missing
// object, or sql::Error.
std::vector<CompiledQuery> describe(pg::Connection& session, const sql::Statement& statement);

// With no database. Throws sql::Error for a form that `describe` would refuse.
void check_describable(sql::Span statement);

}  // namespace convoy::catalog
