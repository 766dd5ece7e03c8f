#pragma once

// Statements that update a row or else insert it. Each returns nothing for another statement.

#include "coordinator/sql/tables.h"

namespace convoy::sql {

Translation translate_merge(Cursor cursor, Dialect dialect);
// UPDATE ... ELSE INSERT.
Translation translate_upsert(Cursor cursor, Dialect dialect);

}  // namespace convoy::sql
