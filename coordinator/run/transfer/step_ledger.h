#pragma once

#include "common/pg/ledger.h"
#include "coordinator/run/context/database.h"
#include "coordinator/schedule/events.h"

namespace convoy::run {

// The ledger and work table of one target, from the coordinator's side. Call it only while the
// step has no sessions. The plan must outlive it.
class StepLedger {
 public:
  struct Contents {
    std::vector<schedule::Recorded> recorded;
    Counts inherited;  // Staged by paused jobs.
    uint32_t first_file = 0;
    bool has_paused_rows = false;  // Of other jobs or steps.

    // Whether this step has changed the target.
    bool has_committed() const;
    Counts total() const;
  };

  // `dml` is the text of an Update's statements, to which paused rows are bound.
  StepLedger(Database& database, const TargetPlan& plan, std::string dml)
      : database_(&database), plan_(&plan), dml_(std::move(dml)) {}

  // Makes what is missing, clears out what no run can use any more, and returns the rest. Throws
  // Failure if the ledger holds what another unfinished run has committed.
  Contents open(Path path, bool discards_staged);
  // The same, changing nothing.
  Contents read();
  // Of all runs.
  std::vector<pg::LedgerEntry> entries();
  bool exists();
  // Whether it holds nothing, of this run or of any other.
  bool is_unused();

  // Moves the entries of a dead run's step here, from a ledger of the same kind.
  bool can_take(const TargetPlan& other) const {
    return (other.tables.ledger_object != 0) == is_object();
  }
  void take(const TargetPlan& other);
  // Leaves the staged rows, durably, for a later job to apply.
  void pause();
  // Forgets this step's entries.
  void clear();
  // Deletes this step's staged rows.
  void discard_staged(uint32_t first_file);

 private:
  pg::Connection& session() { return database_->session(); }
  bool is_own(const pg::LedgerEntry& entry) const {
    return entry.run == plan_->stamp.run && entry.step == plan_->stamp.step;
  }
  bool is_object() const { return plan_->tables.ledger_object != 0; }
  void create();
  std::string shape() const;
  void clear_out_others();
  bool work_table_fits();
  bool work_table_is_whole(const std::vector<pg::LedgerEntry>& entries);

  Database* database_;
  const TargetPlan* plan_;
  std::string dml_;
};

}  // namespace convoy::run
