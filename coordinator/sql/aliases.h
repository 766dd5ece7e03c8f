#pragma once

#include <functional>

#include "coordinator/sql/clauses.h"

namespace convoy::sql {

// Teradata lets any clause of a SELECT use the aliases of its list, where no column has the name.
// This puts their values in their place. `select` starts with the SELECT clause.
void expand_aliases(std::span<Clause> select,
                    const std::function<bool(const Node& name)>& is_no_column);

}  // namespace convoy::sql
