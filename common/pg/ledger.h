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
};

std::string ledger_definition();
// The ledgers of Update and Stream have this column as well.
constexpr std::string_view changes_column = "changes bigint[]";
// In the caller's transaction, which must also hold the split's rows.
void write_ledger(Connection& session, const TargetPlan& plan, const Split& split,
                  const Counts& counts);
// Keeps records for the reader's error file until the step ends. `part` counts from 1 in a split.
void write_error_records(Connection& session, const TargetPlan& plan, SplitId split, int part,
                         std::string records);
// Throws Failure unless every portion that has been applied was of the same input, divided in the
// same way.
uint64_t hash_of_staged_input(Connection& session, const TargetPlan& plan);
std::vector<LedgerEntry> read_ledger(Connection& session, const std::string& ledger);

// A staged row's place in the input: its file number, then its line.
constexpr int line_bits = 40;
constexpr int64_t position_of(uint32_t file, uint64_t line) {
  return static_cast<int64_t>(uint64_t{file} << line_bits | line);
}

}  // namespace convoy::pg
