#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// In the sandbox, the databases that a script takes for granted are made as it names them.
enum class MissingSchema : uint8_t { Leave, Create };

// Respells the names of a valid statement as the catalog has them, since Teradata ignores case
// even inside quotes. New names go into lower case. It also finishes the translation where that
// needs the catalog: DBC views, aliases and forms that depend on a type. Returns the tables that
// the statement writes.
std::vector<Relation> resolve_names(pg::Connection& session, sql::Nodes& statement,
                                    MissingSchema missing_schema = MissingSchema::Leave);

void create_missing_schema(pg::Connection& session, const std::string& name);

}  // namespace convoy::catalog
