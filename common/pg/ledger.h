#pragma once

// The ledger and the work table: the layout that coordinator and workers share. Users keep
// ledgers across upgrades; docs/formats.md describes them.

#include <string>
#include <vector>

#include "common/messages/split.h"
#include "common/pg/connection.h"
#include "common/pg/work_table.h"

namespace convoy::pg {

struct LedgerEntry {
  uint64_t run = 0;
  std::string step;
  Split split;  // Its id, path, size, first line and hash.
  Path path = Path::Direct;
  bool paused = false;  // Staged by a job with PauseAcq, for a later job to apply.
  Counts counts;
  // The transaction that wrote it and, for INSERTs, the subtransactions that stored its rows. The
  // rows carry these as their xmin, by which they can be found again.
  std::vector<uint32_t> xids;
};

std::string ledger_definition();
// The ALTER TABLE actions that bring a ledger of format 1 or 2 up to date.
constexpr std::string_view ledger_migration =
    "ADD IF NOT EXISTS changes bigint[], ADD IF NOT EXISTS xids bigint[], "
    "ADD IF NOT EXISTS cut_values bigint DEFAULT 0";

// To run under each savepoint that has inserted rows into a target. Only pg_locks shows a
// subtransaction's id. The setting carries it to `write_ledger`, and is undone with the savepoint.
std::string note_xids_sql(const TargetPlan& plan);

// In the caller's transaction, which must also hold the split's rows.
void write_ledger(Connection& session, const TargetPlan& plan, const Split& split,
                  const Counts& counts);
// Keeps records for the reader's error file until the step ends. `part` counts from 1 in a split.
void write_error_records(Connection& session, const TargetPlan& plan, SplitId split, int part,
                         std::string records);
// Throws Failure unless every partition that has been applied was of the same input, divided in the
// same way.
uint64_t hash_of_staged_input(Connection& session, const TargetPlan& plan);
// Of all runs. Those of a table come in input order. The ledger must exist.
void read_ledger(Connection& session, const TargetPlan& plan,
                 const std::function<void(const LedgerEntry&)>& take);
// This step's malformed records of the files from `first_file` up to `end_file`, in input order.
void read_error_records(Connection& session, const TargetPlan& plan, uint32_t first_file,
                        uint32_t end_file, const std::function<void(std::string_view)>& take);

// A staged row's place in the input: its file number, then its line.
constexpr int line_bits = 40;
constexpr int64_t position_of(uint32_t file, uint64_t line) {
  return static_cast<int64_t>(uint64_t{file} << line_bits | line);
}

}  // namespace convoy::pg
