#pragma once

#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

// Throws sql::Error for what cannot be compiled, whatever the tables are.
void bind_without_database(const sql::Statement& statement);

// Parses a script's SQL and binds it without a database, so that whatever cannot be compiled is
// found before the job starts. A statement that keeps PostgreSQL's meaning gets a note in `step`.
// Throws sql::Error.
sql::Statements compile_statements(const script::Text& text, const sql::Settings& settings,
                                   Step& step);

}  // namespace convoy::plan
