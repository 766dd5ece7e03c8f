#pragma once

// Statements that define tables and indexes. Each takes a cursor at the statement's start, and
// returns nothing if it is another statement.

#include "coordinator/sql/statement.h"

namespace convoy::sql {

using Translation = std::optional<std::vector<Statement>>;

Translation translate_create_table(Cursor cursor, Dialect dialect);
Translation translate_alter_table(Cursor cursor, Dialect dialect);
Translation translate_index(Cursor cursor, Dialect dialect);

}  // namespace convoy::sql
