#pragma once

// A macro is kept as a function of its name that returns its definition. So it belongs to a schema
// and an owner, and is dumped with the rest. docs/formats.md describes it.

#include "coordinator/catalog/names.h"

namespace convoy::catalog {

// The statements that `EXEC name (arguments)` stands for, as tokens that are yet to be parsed.
// Arguments may hold fields. Inner EXECs are expanded, each parameter is its argument converted to
// the declared type, and every token points at the EXEC. Throws pg::Error, which is 3824 for a
// missing macro, or sql::Error.
std::vector<sql::Tokens> expand_macro(pg::Connection& session, sql::Span exec);
// Its CREATE MACRO statement. Throws 3824 too.
std::string macro_definition(pg::Connection& session, const sql::TableName& name);

void create_macro(pg::Connection& session, sql::Span definition, const sql::Settings& settings,
                  MissingSchema missing_schema);
void rename_macro(pg::Connection& session, const sql::TableName& from, const std::string& to);
void drop_macro(pg::Connection& session, const sql::TableName& name);

// Whether an EXECUTE is PostgreSQL's, of a statement that the session has prepared.
bool is_prepared(pg::Connection& session, sql::Span exec);

}  // namespace convoy::catalog
