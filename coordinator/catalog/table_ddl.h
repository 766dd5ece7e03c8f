#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// The CREATE TABLE of SHOW TABLE, in Teradata's SQL. Statements in PostgreSQL's SQL follow it for
// any default, constraint or index that Teradata's cannot say. Throws pg::Error.
std::string table_ddl(pg::Connection& session, const Table& table, const sql::Settings& settings);

}  // namespace convoy::catalog
