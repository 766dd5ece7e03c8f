#pragma once

#include "coordinator/catalog/execute.h"

namespace convoy::catalog {

// Whether the statement is a CALL of a procedure that Convoy has made. Outside a transaction block,
// each statement of such a procedure commits alone.
bool calls_procedure(pg::Connection& session, const sql::Statement& statement);

// Nothing for any other statement. Its answers can be read until the session's next CALL.
std::optional<Executed> call_procedure(pg::Connection& session, const sql::Statement& statement);

}  // namespace convoy::catalog
