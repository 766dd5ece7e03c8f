#pragma once

// The bound tree of a job's own WHERE, CASE or derived column, as an expression for a worker.

#include "coordinator/sql/bind/bound.h"

namespace convoy::sql {

// Teradata's client computes these and not its database, so they have no server to fall back on,
// and only the padding of SQL's conversions: every value stays the text that it was. Throws Error.
convoy::Expression to_client(const Bound& tree);

}  // namespace convoy::sql
