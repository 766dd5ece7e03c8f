#pragma once

#include <map>

#include "common/clock.h"
#include "coordinator/journal/journal.h"
#include "coordinator/state/lock_file.h"

namespace convoy::journal {

// A job's state in the checkpoint folder. Holding it keeps any other copy of the job on this
// machine from starting.
class StateFile final : public Storage {
 public:
  // `key` is the job's name, or `unnamed_key` of it. Nothing if the job is running.
  static std::optional<StateFile> try_take(const std::string& folder, const std::string& key,
                                           Milliseconds patience);
  // Throws Failure instead.
  static StateFile take(const std::string& folder, const std::string& key, Milliseconds patience);

  const std::string& folder() const { return folder_; }
  const std::string& key() const { return key_; }
  // For files that only this run needs. It is made when asked for, and goes with the run.
  std::string scratch_folder() const;

  // That of an unfinished run, if there is one. Throws Failure.
  std::optional<JobState> read();
  // A run that is over moves out of the way of the next, to where twbrmcp still finds it.
  void write(const JobState& state) override;
  void remove() override;
  // For twbrmcp. Returns whether there was a run to give up.
  bool abandon();

  // The database learns that a run is given up from the next job that finds this mark.
  void mark_abandoned(uint64_t run) const;
  bool is_abandoned(uint64_t run) const;
  // Whether another process of this folder has the run, though it may have no session just now.
  bool is_running_here(const JobState& run) const;
  // What this folder has of a run that another job has taken over or cleared away.
  void remove_other(const JobState& run) const;

 private:
  StateFile(std::string folder, std::string key, std::unique_ptr<state::LockFile> lock)
      : folder_(std::move(folder)), key_(std::move(key)), lock_(std::move(lock)) {}

  std::string path() const { return folder_ + "/" + key_ + ".state"; }
  std::string abandoned_path(uint64_t run) const;
  std::string scratch_path() const { return folder_ + "/" + key_ + ".scratch"; }
  bool has_run(const std::string& key, uint64_t run) const;
  void note_staging_folders(const JobState& state);

  std::string folder_;
  std::string key_;
  std::unique_ptr<state::LockFile> lock_;
  std::vector<std::string> staging_folders_;
};

bool has_unfinished_run(const std::string& folder, const std::string& key);
std::string unnamed_key(const std::string& login, const std::string& identity);
// The unfinished ones, by their keys.
std::map<std::string, JobState> unnamed_runs(const std::string& folder, const std::string& login);
// The keys of the unfinished jobs that twbrmcp means by `name`.
std::vector<std::string> keys_named(const std::string& folder, const std::string& name);

}  // namespace convoy::journal
