#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Throws Failure if writing to the table may write to a foreign table: itself, a partition or other
// child, or one under a view. Its rows would commit apart from the ledger, so a retry could repeat
// them.
void refuse_foreign_target(pg::Connection& session, const Table& table);

}  // namespace convoy::catalog
