#pragma once

// Teradata's statements that have no expressions. Each is one of PostgreSQL's, or has no effect.

#include <functional>

#include "coordinator/sql/parse/statement.h"

namespace convoy::sql {

// Whether PostgreSQL's own parser takes the statement as it stands.
using IsPostgres = std::function<bool()>;

// Nothing for another statement. Throws Error.
std::optional<Statements> plain_statement(Span tokens, const Settings& settings,
                                          const IsPostgres& is_postgres);

}  // namespace convoy::sql
