#pragma once

#include <list>
#include "coordinator/plan/rows.h"
#include "coordinator/run/transfer/sequences.h"
#include "coordinator/run/transfer/table_target.h"

namespace convoy::run {

// All the targets of a data step that are tables. They take one path, and are resumed together.
class Tables {
 public:
  Tables(Context& context, Databases& databases, const plan::Step& step);

  bool empty() const { return targets_.empty(); }
  auto begin() { return targets_.begin(); }
  auto end() { return targets_.end(); }

  // Before anything is bound: a run that stops for a missing table may be fixed.
  void note_missing_tables();
  // Binds each to the rows, checks that what is committed is of this same step, and opens the
  // ledgers. Throws Failure.
  void bind(const plan::Rows& rows, const std::vector<FileStamp>& files);
  // Adds what the scheduler must know of them.
  void describe(schedule::Settings& settings);
  // Whether a single commit completes them all.
  bool commit_as_one();
  // Whether one session is to delete the old rows and copy the new ones, in one transaction.
  bool choose_to_replace_directly();
  // Whether they must be bound again.
  bool are_altered();
  std::vector<TableTarget*> parents_first();
  // For a load that is worth it. If so, it must have one session.
  bool choose_to_rebuild_indexes();
  // Whether a logon names a server by a way that only this machine has.
  bool has_local_logon();
  uint32_t first_file() const { return first_file_; }

  // Ends the sessions of earlier attempts, and completes the plans for the next.
  schedule::Prepared prepare(const schedule::Prepare& action);
  bool has_deadlock();
  bool has_fewer_sessions(size_t opened);
  void after_checkpoint(const schedule::Progress& committed);
  // Before the first commit, for a resume to tell updated rows from deleted ones.
  void note_row_changes();
  // Before their ledgers are cleared or dropped.
  void keep_rejects();
  // Once the files of a pass are archived.
  void forget_pass();
  // After the last commit.
  void complete(StepResult& result);
  // After a failure: finds out what the step has left, and drops what is of no use for resuming it.
  // Returns a line on each target.
  std::vector<std::string> clean_up(bool keeps_staged);

 private:
  // Unless someone asks for a checkpoint, and to a single target.
  bool is_one_commit() const;
  bool has_passes() const;
  void check_resumable(const std::vector<Fingerprint>& fingerprints);
  void note_tables();
  void check_committed_rows(TableTarget& target, TableState table);
  void order_by_foreign_keys();
  Counts earlier(const TableTarget& target) const;
  void drop_unneeded(const std::vector<LedgerContents>& all, bool keeps_staged);
  void settle(bool keeps_staged, std::vector<int64_t>& applied);

  Context* context_;
  const plan::Step* step_;
  StepState* state_;
  Sequences sequences_{*context_};
  std::list<TableTarget> targets_;
  std::vector<uint32_t> order_;  // Parents first.
  Path path_ = Path::Direct;
  uint32_t first_file_ = 0;
  UnloggedTarget unlogged_;
  bool are_owned_ = false;   // Their ledgers are known to be this step's, and not yet handed on.
  bool lacks_rows_ = false;  // So the ledgers do not tell what the tables hold.
  bool had_staged_ = false;
  bool is_first_attempt_ = true;
};

}  // namespace convoy::run
