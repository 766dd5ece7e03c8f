#pragma once

#include <map>
#include <optional>

#include "common/clock.h"
#include "common/messages/state.h"
#include "coordinator/state/lock_file.h"

namespace convoy::state {

// The stored state of one job, in the checkpoint folder. Holding it keeps any other copy of the job
// on this machine from starting.
class JobStore {
 public:
  // `key` is the job's name, or `unnamed_key` of it. Throws Failure if the job is running.
  JobStore(std::string folder, std::string key, Milliseconds patience);

  // That of an unfinished run, if there is one; otherwise of a new run.
  void open(const std::string& job_name, const std::string& job_id);
  bool is_resumed() const { return is_resumed_; }
  const std::string& folder() const { return folder_; }
  const std::string& key() const { return key_; }
  JobState& state() { return state_; }
  StepState* find_step(const std::string& name);
  StepState& step(const std::string& name);

  // For files that only this run needs. It is made when asked for, and goes with the run.
  std::string scratch_folder() const;

  void save();
  bool is_saved() const { return saved_.has_value(); }
  // The run is over. If it has left a step half done, twbrmcp can still find it.
  void remove();
  // For twbrmcp. Returns whether there was a run to give up.
  bool abandon();

  bool is_abandoned(uint64_t run) const;
  // By their keys; none if this job has a name.
  std::map<std::string, JobState> other_unnamed_runs() const;

 private:
  std::string path() const { return folder_ + "/" + key_ + ".state"; }
  std::string abandoned_path(uint64_t run) const;
  std::string scratch_path() const { return folder_ + "/" + key_ + ".scratch"; }
  void remove_folders() const;
  bool load();

  std::string folder_;
  std::string key_;
  std::unique_ptr<LockFile> lock_;
  JobState state_;
  std::optional<uint64_t> saved_;  // The hash of what is on disk.
  bool is_resumed_ = false;
};

bool has_unfinished_run(const std::string& folder, const std::string& key);
std::string unnamed_key(const std::string& login, const std::string& identity);
// The unfinished ones, by their keys.
std::map<std::string, JobState> unnamed_runs(const std::string& folder, const std::string& login);
// Whether the key is that of a run that is over, and is kept only for twbrmcp.
bool is_left_half_done(const std::string& key);
// The keys of the unfinished jobs that twbrmcp means by `name`.
std::vector<std::string> keys_named(const std::string& folder, const std::string& name);

}  // namespace convoy::state
