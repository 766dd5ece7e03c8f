#pragma once

#include <functional>

#include "coordinator/launch/worker_pool.h"
#include "coordinator/run/database.h"
#include "coordinator/state/job_store.h"

namespace convoy::run {

// What the steps of a running job share.
struct Context {
  log::JobLog& log;
  state::JobStore& store;
  Steering& steering;
  Database& database;
  launch::WorkerPool& workers;
  Milliseconds checkpoint_interval;
  schedule::Restarts restarts;  // Each step starts with all of them.
  ExitCode reject_exit_code;
  std::string give_up_command;
  uint64_t last_attempt = 0;
  bool needs_giving_up = false;        // Running the job again as it is would only fail again.
  std::vector<std::string> aftermath;  // What a failed step has left, for the job's last lines.

  void say(const plan::Speaker& speaker, const std::string& text) const {
    log.say(speaker.name, speaker.private_log, text);
  }

  // Runs `work` on an open session, and again if that is lost. `work` must be safe to repeat.
  void persist(const plan::Speaker& speaker, const plan::Access& access,
               const std::function<void(pg::Connection&)>& work) const;

  // Throws if a crash of the server has emptied an unlogged table that an earlier step has filled.
  void check_unlogged_targets(const plan::Access& access) const;
  // Those that the job itself has emptied need no more watching.
  void forget_emptied_targets(const plan::Access& access) const;

  // That committed work no longer matches the job.
  Failure cannot_resume(const std::string& problem) const;
  // Throws `cannot_resume` if a part that `stored` has is another in `current`.
  void check_unchanged(const StepState& stored, const std::vector<Fingerprint>& current) const;
};

}  // namespace convoy::run
