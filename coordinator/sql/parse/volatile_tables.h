#pragma once

// Volatile tables end with their session, which a restarted DDL step must reckon with.

#include <set>

#include "coordinator/sql/parse/statement.h"

namespace convoy::sql {

// In lower case.
using VolatileTables = std::set<std::string>;

// Adds the table that the statement makes, if it is volatile.
void note_volatile_table(const Statement& statement, VolatileTables& tables);
// Adds those of the global temporary tables that the statement may put rows into.
void note_session_rows(const Statement& statement, const VolatileTables& global_tables,
                       VolatileTables& tables);
bool is_setting(const Statement& statement);
// Whether it changes nothing that outlives the session.
bool is_confined_to_session(const Statement& statement, const VolatileTables& tables);
// The first of the tables that the statement may refer to. A macro may refer to any.
std::optional<std::string> find_mention(const Statement& statement, const VolatileTables& tables);

}  // namespace convoy::sql
