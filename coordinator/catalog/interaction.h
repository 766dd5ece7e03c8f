#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/code.h"

namespace convoy::catalog {

// What a step does to the rows that are in one of its tables.
struct TableUse {
  const Table* table = nullptr;
  bool deletes = false;
  Names updated;  // Columns.
};

// Whether a change to one row of these tables may bear on what becomes of a change to another. It
// cannot if nothing reads or refers to a table that is written, and the only side effects are
// deletes that cascade along one path and triggers' inserts that cannot conflict. `words_read` are
// the names, in lower case, that the statements read or call.
bool may_interact(pg::Connection& session, const std::vector<TableUse>& uses,
                  const std::vector<std::string>& words_read);

}  // namespace convoy::catalog
