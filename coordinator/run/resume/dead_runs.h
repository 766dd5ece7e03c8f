#pragma once

// What other runs have left in a database, and how it is cleared away. A run must be claimed, and
// its sessions fenced, before anything of it is changed.

#include "common/pg/ledger.h"
#include "coordinator/journal/state_object.h"
#include "coordinator/run/context/database.h"
#include "coordinator/run/resume/ledger_contents.h"

namespace convoy::run {

// With as much as it takes to read a step's ledger.
TargetPlan ledger_plan(uint64_t run, const std::string& step, const TableState& table);
bool ledger_exists(pg::Connection& session, const TargetPlan& plan);
// Nothing if the ledger is gone.
std::optional<LedgerContents> read_ledger_if_any(pg::Connection& session, const TargetPlan& plan);
// Takes a step's entries and staged rows out of a ledger, with any paused rows that it has applied.
void remove_entries(pg::Connection& session, const TargetPlan& plan);
// The same, and then drops the ledger if it is empty. A running job's is left to that job.
void release_ledger(Database& database, const TargetPlan& plan);

// Removes a run's state and its ledgers in this database, and no row of any target.
void give_up(Database& database, const journal::StateObject& object, const JobState& run);
// Those of this name or key, or the one that `journal::run_name` calls so. Returns how many there
// were. Throws Failure if one is running.
size_t give_up_runs(pg::Connection& session, const Waiting& waiting, const std::string& name);
// The command that does so from any machine.
std::string give_up_command(const Database& database, uint64_t run);

}  // namespace convoy::run
