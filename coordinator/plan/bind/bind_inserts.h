#pragma once

#include "coordinator/catalog/names.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// Finds the table in the catalog, and fills the plan's slots, target and path, given its branch.
// Throws Failure.
catalog::Table bind_inserts(pg::Connection& session, const TableOutput& output, bool is_inserter,
                            const Fields& fields, TargetPlan& plan);

// Whether a NULL in some field sends all the rows to the staged path.
bool restages_nulls(const TargetPlan& plan);

}  // namespace convoy::plan
