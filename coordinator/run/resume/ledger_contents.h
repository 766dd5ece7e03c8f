#pragma once

#include "common/messages/state.h"
#include "common/pg/ledger.h"
#include "coordinator/schedule/events.h"

namespace convoy::run {

// What a ledger says to the step that a plan's stamp names.
struct LedgerContents {
  struct OtherStep {
    bool is_paused = true;
    bool has_committed = false;
  };

  // The step's own.
  std::vector<schedule::Recorded> recorded;  // In input order.
  Counts counts;
  std::vector<uint32_t> xids;  // Of its commits. None if some were not noted.
  bool is_paused = false;
  uint32_t own_first_file = 0;  // Paused jobs had the numbers before it.

  // Those of other runs or steps.
  std::map<std::pair<uint64_t, std::string>, OtherStep> others;  // By run and step.
  Counts inherited;                                              // Staged by paused jobs.
  uint32_t first_file = 0;  // The first number that none of those has.
  bool has_paused_rows = false;

  // Of them all.
  int64_t work_rows = 0;  // That the work table should have.
  uint64_t applications = 0;
  bool are_all_applied = false;

  // Whether the step has changed the target.
  bool has_committed() const;
  Counts total() const { return Counts(inherited) += counts; }
  std::vector<SplitMark> splits() const;
  // Those whose rows have reached the target.
  std::vector<SplitMark> committed_splits() const;
};

// The ledger must exist.
LedgerContents read_contents(pg::Connection& session, const TargetPlan& plan);

}  // namespace convoy::run
