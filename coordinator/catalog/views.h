#pragma once

// A view follows its table's name, as in Teradata, where PostgreSQL would tie it to the table
// itself. docs/views.md has the rules.
//
// All of these run inside the caller's transaction, which must be rolled back if one throws.

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Drops a table or a view. The views that read it wait for its name, and fail until then.
void drop_relation(pg::Connection& session, const Relation& relation);

// The views that read it stay with the old name, and those that wait for the new one take it up.
void rename_relation(pg::Connection& session, const Relation& relation,
                     const std::string& new_name);

// Rebuilds the views that wait for this name. One that cannot be rebuilt goes on waiting, and says
// why when it is read. It costs one query if no view waits.
void adopt_views(pg::Connection& session, const Relation& created);

// Creates or replaces `view`, whose oid is 0 if it is new, and adopts the views that wait for it.
// `definition` is what follows the name: `(a, b) AS SELECT ...`.
void replace_view(pg::Connection& session, const Relation& view, const std::string& definition);

// Runs any ALTER TABLE, also one that drops or widens a column which views use.
void alter_under_views(pg::Connection& session, const Relation& table,
                       const std::string& alter_sql);

}  // namespace convoy::catalog
