#pragma once

#include "coordinator/catalog/names.h"
#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

struct BoundLoad {
  catalog::Table table;
  TargetPlan plan;  // Still without its logon, its own tables and its stamp.
};

// Finds the target in the catalog, completes the schema and the INSERT from it, and chooses the
// path. Throws Failure.
BoundLoad bind_load(pg::Connection& session, const Load& load);

}  // namespace convoy::plan
