#pragma once

// The table of `convoy load --create`. Other loads may make the same table, or drop it again, at
// any moment. No lock is held against that, because it would take one more connection for the whole
// job.

#include "coordinator/frontends/one_line/load/load.h"

namespace convoy::cli {

struct SettledLoad {
  one_line::LoadPlan plan;
  uint32_t table_oid = 0;  // Of the table that the plan fits.
};

// The OID of the table that has this name now, or 0.
uint32_t oid_of(pg::Connection& session, const sql::TableName& table);

// Plans the load, and makes the table if the plan `creates` it. If another load makes or drops the
// table meanwhile, it plans again against what is there then. Throws Failure.
SettledLoad plan_and_create(pg::Connection& session, const one_line::LoadRequest& request);

// Drops the table unless it has rows or another job is at work on it. Returns whether it did.
// Throws Failure.
bool drop_if_unused(pg::Connection& session, const SettledLoad& load);

}  // namespace convoy::cli
