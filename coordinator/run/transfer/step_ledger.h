#pragma once

#include "coordinator/run/context/database.h"
#include "coordinator/run/resume/ledger_contents.h"

namespace convoy::run {

// The ledger and work table of one target, from the coordinator's side. Call it only while the
// step has no sessions. The plan must outlive it.
class StepLedger {
 public:
  // `dml` is the text of an Update's statements, to which paused rows are bound.
  StepLedger(Database& database, const TargetPlan& plan, std::string dml)
      : database_(&database), plan_(&plan), dml_(std::move(dml)) {}

  // Makes what is missing, clears out what no run can use any more, and returns the rest. Throws
  // Failure if the ledger holds what another unfinished run has committed.
  LedgerContents open(Path path, bool discards_staged);
  // The same, changing nothing.
  LedgerContents read();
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
  bool is_object() const { return plan_->tables.ledger_object != 0; }
  void create();
  std::string shape() const;
  // Returns whether there were any.
  bool clear_out_others(const LedgerContents& contents);
  bool work_table_fits();
  bool work_table_is_whole(const LedgerContents& contents);

  Database* database_;
  const TargetPlan* plan_;
  std::string dml_;
};

}  // namespace convoy::run
