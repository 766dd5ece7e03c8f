#pragma once

// Which column each value of an INSERT or a SET goes to. Both functions throw sql::Error.

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/values/fields.h"
#include "coordinator/sql/insert.h"

namespace convoy::plan {

struct Assignment {
  const catalog::Column* column;
  sql::Nodes value;
};

// For $INSERT: each column takes the field of its name.
std::vector<Assignment> generate_assignments(const catalog::Table& table, const Fields& fields);
// Leaves out those whose value is DEFAULT.
std::vector<Assignment> written_assignments(const catalog::Table& table, const sql::Insert& insert);

}  // namespace convoy::plan
