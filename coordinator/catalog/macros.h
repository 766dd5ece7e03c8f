#pragma once

// A macro is kept as a function of its name that returns its definition. So it belongs to a schema
// and an owner, and is dumped with the rest. docs/formats.md describes it.

#include "coordinator/catalog/names.h"

namespace convoy::catalog {

// The statements that `EXEC name (arguments)` stands for, from and to nodes that are not
// translated. Arguments may hold fields. Inner EXECs are expanded, each parameter is its argument
// cast to the declared type, and every node points at the EXEC. Throws pg::Error, which is 3824 for
// a missing macro, or sql::Error.
std::vector<sql::Nodes> expand_macro(pg::Connection& session, sql::Span exec);

void create_macro(pg::Connection& session, sql::Span definition, MissingSchema missing_schema);
void drop_macro(pg::Connection& session, const sql::TableName& name);

}  // namespace convoy::catalog
