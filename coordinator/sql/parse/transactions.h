#pragma once

// The statements that begin and end a transaction. `parse_statement` gives nothing for them, since
// only the code that runs a whole request can act on them.

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

// Begin and End nest. Commit ends all that are open.
enum class Boundary : uint8_t { Begin, End, Commit };

std::optional<Boundary> boundary_of(Span statement);
// A ROLLBACK or ABORT with no condition.
bool always_rolls_back(Span statement);
// How many transactions are open after these statements, if none fails.
int depth_after(Span statements, int depth);

}  // namespace convoy::sql
