#pragma once

// Statements that keep PostgreSQL's meaning. They go to the server as written, except that names
// ignore case, DBC views can be read, and the tables that a script has made keep their rules.

#include "coordinator/catalog/names.h"

namespace convoy::catalog {

// Returns the rows that it has changed.
int64_t pass_through(pg::Connection& session, sql::Tokens statement, MissingSchema missing_schema);

}  // namespace convoy::catalog
