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

// RENAME MACRO or RENAME PROCEDURE.
struct Renaming {
  bool is_macro = false;
  TableName from;
  std::string to;
};
Renaming read_renaming(Span statement);

}  // namespace convoy::sql
