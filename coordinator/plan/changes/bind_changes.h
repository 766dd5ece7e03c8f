#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/changes/dml.h"
#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// The table of the first statement.
catalog::Table first_table(pg::Connection& session, const Dml& dml);

// Fills the plan's `slots` and `changes`, given its `branch`. Returns the tables in the order of
// `changes.tables`. The session must be in no transaction.
std::vector<catalog::Table> bind_changes(pg::Connection& session, const Dml& dml,
                                         const Fields& fields, bool uses_column_formats,
                                         TargetPlan& plan);

}  // namespace convoy::plan
