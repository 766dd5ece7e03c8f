#pragma once

// The error tables of Update and Stream. docs/changes.md describes them.

#include "coordinator/plan/changes/dml.h"
#include "coordinator/run/context/database.h"

namespace convoy::run {

// `tables` are those that `bind_changes` returned.
void name_change_tables(pg::Connection& session, const plan::Dml& dml,
                        const std::vector<catalog::Table>& tables, TargetPlan& plan);
void prepare_change_tables(Database& database, const plan::Dml& dml, const TargetPlan& plan,
                           bool is_resumed);

}  // namespace convoy::run
