#pragma once

// A bound tree as PostgreSQL's SQL.

#include "coordinator/sql/bind/bound.h"

namespace convoy::sql {

// A field is written as :name, for people to read: a caller that runs the SQL first replaces fields
// with Text nodes. Throws Error.
std::string to_postgres(const Bound& tree);

}  // namespace convoy::sql
