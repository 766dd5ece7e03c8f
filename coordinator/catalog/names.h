#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// In the sandbox, the databases that a script takes for granted are made as it names them.
enum class MissingSchema : uint8_t { Leave, Create };

// Whether a global temporary table's name stands for the session's instance of it.
enum class Instances : bool { Ignore, Use };

// Respells the names of a statement in PostgreSQL's SQL as the catalog has them, since a script
// ignores case even inside quotes. New names go into lower case, and DBC views become their
// queries. Returns the tables that the statement writes.
std::vector<Relation> resolve_names(pg::Connection& session, sql::Tokens& statement,
                                    MissingSchema missing_schema = MissingSchema::Leave,
                                    Instances instances = Instances::Ignore);

void create_missing_schema(pg::Connection& session, const std::string& name);

}  // namespace convoy::catalog
