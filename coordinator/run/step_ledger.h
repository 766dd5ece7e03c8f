#pragma once

#include "common/pg/ledger.h"
#include "coordinator/run/context.h"

namespace convoy::run {

// The ledger and work table of one data step, from the coordinator's side. Call it only while the
// step has no sessions. The plan must outlive it.
class StepLedger {
 public:
  struct Contents {
    schedule::Prepared prepared;
    uint32_t first_file = 0;
    bool has_paused_rows = false;  // Of other jobs or steps.

    // Whether this step has changed the target.
    bool has_committed() const;
    Counts total() const;
  };

  StepLedger(Context& context, const TargetPlan& plan) : context_(&context), plan_(&plan) {}

  // Makes what is missing, clears out what no run can use any more, and returns the rest. Throws
  // Failure if the ledger holds what another unfinished run has committed.
  Contents open(Path path, bool discards_staged);
  // The same, changing nothing.
  Contents read();
  // Whether it holds nothing, of this run or of any other.
  bool is_unused();

  // Leaves the staged rows, durably, for a later job to apply.
  void pause();
  // Deletes this step's staged rows.
  void discard_staged(uint32_t first_file);
  // Writes the step's malformed records, after those of any earlier step that has the same file.
  void publish_error_file(const std::string& path, StepState& step);

 private:
  pg::Connection& session() { return context_->database.session(); }
  bool is_own(const pg::LedgerEntry& entry) const {
    return entry.run == plan_->stamp.run && entry.step == plan_->stamp.step;
  }
  void clear_out_others();
  bool work_table_fits();
  bool work_table_is_whole(const std::vector<pg::LedgerEntry>& entries);

  Context* context_;
  const TargetPlan* plan_;
};

}  // namespace convoy::run
