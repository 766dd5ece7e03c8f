#pragma once

// Loading with no lasting table of Convoy's own: one session, a large object for a ledger, and
// temporary tables for whatever has to be staged.

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/job_plan.h"

namespace convoy::run {

// Why the target must do without the tables that the plan names, if it must. `are_chosen` says that
// the user has named them or their schema, so that a missing privilege is to be reported instead.
std::optional<std::string> reason_for_no_tables(pg::Connection& session, const TargetPlan& plan,
                                                const catalog::Table& table, bool are_chosen);
// Changes the plan to do without them. `object` is the ledger of an earlier try, or 0.
void use_no_tables(pg::Connection& session, const catalog::Table& table, uint32_t number,
                   uint32_t object, TargetPlan& plan);

}  // namespace convoy::run
