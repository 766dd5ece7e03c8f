#pragma once

#include "coordinator/catalog/names.h"

namespace convoy::catalog {

// GRANT or REVOKE in Teradata's form, on a table, a view, a macro, a routine or a whole database.
void change_rights(pg::Connection& session, sql::Span statement, MissingSchema missing_schema);

}  // namespace convoy::catalog
