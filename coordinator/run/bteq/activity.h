#pragma once

// BTEQ's words for what a statement has done.

#include "coordinator/sql/parse/statement.h"

namespace convoy::run {

// INSERT, UPDATE, DELETE or MERGE. Empty for a statement that changes no rows.
std::string_view change_made_by(const sql::Statement& statement);
// Such as "Table has been created." `verb` is from `change_made_by`.
std::string activity_of(sql::Span written, std::string_view verb, int64_t rows);
std::string activity_of_query(int64_t rows, size_t columns);

}  // namespace convoy::run
