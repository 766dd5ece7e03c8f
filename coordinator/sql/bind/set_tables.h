#pragma once

// What keeps identical rows out of a SET table, also through a view.

#include "coordinator/sql/bind/bind.h"

namespace convoy::sql {

// An INSERT that leaves out the rows that the table has, or fails if it is of one row. Nothing if
// the plain INSERT can make no identical rows.
std::optional<Command> insert_of_new_rows(const BoundChange& insert, bool overrides_identity);
// Finds out whether a row that this transaction has written is identical to another. Nothing if
// none can be.
std::optional<Command> duplicate_row_check(const Table& target);

}  // namespace convoy::sql
