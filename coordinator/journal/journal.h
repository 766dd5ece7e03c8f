#pragma once

#include <functional>
#include <optional>

#include "common/messages/state.h"

namespace convoy::journal {

// A place where a run's state is kept. Calls throw Failure.
class Storage {
 public:
  virtual ~Storage() = default;
  // All of it or none, and durably.
  virtual void write(const JobState& state) = 0;
  virtual void remove() = 0;
};

// The durable state of a run. Steps change the state in memory, and hand their lasting actions to
// the methods below, which alone decide what is saved before and after each. A crash at any point
// then leaves a state from which the run goes on, and does nothing twice.
//
// The database's copy is the record, since it outlives the machine. The local copy serves a job
// that writes to no database, and has what was learnt while the database could not be reached.
class Journal {
 public:
  using Action = std::function<void()>;

  // The storages must outlive it.
  Journal(JobState state, Storage& local) : state_(std::move(state)), local_(&local) {}
  void keep_in(Storage& database) { database_ = &database; }
  bool is_in_database() const { return database_ != nullptr; }

  JobState& state() { return state_; }
  StepState* find_step(const std::string& name);
  StepState& step(const std::string& name);

  // Goes on with another state. If that is a dead run's, it is claimed before anything else is
  // done.
  void replace(JobState state);

  // Once a data step has named its ledgers, and before it claims a file or writes a row.
  void begin_transfer();
  // Before sessions commit rows to a target. `is_changed` says that the step's result or its
  // claims are new since the last time.
  void before_commit(StepState& step, bool is_changed);
  // The counts are only for messages, so they are not worth a commit in the database.
  void note_counts();

  struct PassEnd {
    Action keep_bad_records;  // From the ledgers. It may be repeated until its result is saved.
    Action archive;           // These two may be repeated.
    Action clear_ledgers;
    Action forget_claims;  // In the state.
  };
  // Once the state has the pass as committed.
  void finish_pass(StepState& step, const PassEnd& end);
  // Once all is committed and the state has the result. `give_names` is handed a way to save each
  // output's progress.
  void begin_publishing(StepState& step);
  void publish(const std::function<void(const Action& save)>& give_names);

  // Runs `commit` for the next group of a DDL step. `transaction` tells afterwards whether it has
  // happened, and is 0 if nothing can. `fingerprints` are those of the whole step.
  void commit_group(StepState& step, const std::vector<Fingerprint>& fingerprints,
                    uint64_t transaction, const Action& commit);
  // No group is in doubt, and so many are done.
  void settle_groups(StepState& step, const std::vector<Fingerprint>& fingerprints, size_t done);
  // Runs the next command of its step. `run` returns whether that counts as done.
  bool run_command(StepState& step, const std::vector<Fingerprint>& fingerprints,
                   const std::function<bool()>& run);

  void finish_step(StepState& step, uint8_t exit_code, const Action& drop_ledgers);
  // After a failure, once the state has what the ledgers show. `drop` takes away what a resumed run
  // will not need, or gives files back.
  void settle_step(const Action& drop);
  // With -n.
  void give_up_step(StepState& step);

  // The job has failed. The run is kept if there is anything to resume.
  void suspend();
  // The job has run its last step, but -s or -n has left one half done. Only that is remembered.
  void leave_half_done();
  // Until this returns, a retry finds the run finished; afterwards, it starts a new one.
  void forget();

 private:
  void save();
  void save_locally();

  JobState state_;
  Storage* local_;
  Storage* database_ = nullptr;
  std::optional<uint64_t> in_database_;  // The hashes of what each holds.
  std::optional<uint64_t> in_local_;
};

// Which of a run's two copies to go on from. Nothing if the run has been finished or given up from
// elsewhere. `in_database` is null if the database has no such run.
std::optional<JobState> reconcile(const JobState& local, const JobState* in_database);

}  // namespace convoy::journal
