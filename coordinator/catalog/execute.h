#pragma once

#include "coordinator/catalog/names.h"
#include "coordinator/sql/statement.h"

namespace convoy::catalog {

// Runs a translated statement with Teradata's meaning: names ignore case, a database is a schema,
// and a SET table takes no identical rows.
void execute(pg::Connection& session, sql::Statement statement, MissingSchema missing_schema);

// Makes a schema the only one searched, so that no DROP can reach a namesake in another.
void use_database(pg::Connection& session, const std::string& name, MissingSchema missing_schema);

}  // namespace convoy::catalog
