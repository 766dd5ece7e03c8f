#pragma once

// A step binds its tables once, and holds no lock on them between its transactions.

#include "common/messages/plan.h"
#include "common/pg/connection.h"

namespace convoy::pg {

// Of all columns of the target's tables, for the plan to keep.
std::vector<Setting> column_types(Connection& session, const TargetPlan& plan);
// Whether any has another type or size than the plan knows.
bool are_columns_altered(Connection& session, const TargetPlan& plan);
// Throws Failure if one has another type, as which the plan's binary values would be misread.
void check_column_types(Connection& session, const TargetPlan& plan);

}  // namespace convoy::pg
