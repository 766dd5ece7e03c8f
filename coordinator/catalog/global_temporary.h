#pragma once

// A GLOBAL TEMPORARY table is a lasting table that holds the definition and refuses rows. Each
// session that uses it gets an instance: a temporary table of its own, under another name.
//
// All of these run inside the caller's transaction.

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Makes an empty ordinary table global temporary. `keeps_rows` is ON COMMIT PRESERVE ROWS.
void mark_global_temporary(pg::Connection& session, const Relation& table, bool keeps_rows);
// Nothing for any other relation.
std::optional<std::string> on_commit_clause(pg::Connection& session, const Relation& relation);
bool is_global_temporary(pg::Connection& session, const Relation& relation);

// The session's instance, which is made on first use. Any other relation is returned as it is.
Relation instance_of(pg::Connection& session, const Relation& relation);
// PL/pgSQL that makes the instance if it is missing, for a session that is not Convoy's.
std::string code_for_instance(pg::Connection& session, const Relation& table);
// Does nothing if the session has none.
void drop_instance(pg::Connection& session, const Relation& relation);

// Throws Failure for a global temporary table: the rows of a load would end with its sessions.
void refuse_global_temporary_target(pg::Connection& session, const Relation& target);

// The names, in lower case and without their schemas, of the global temporary tables whose rows
// outlast a commit. A lost session has taken those rows with it, as it has a volatile table's.
std::vector<std::string> tables_with_session_rows(pg::Connection& session);

}  // namespace convoy::catalog
