#pragma once

#include <functional>

#include "coordinator/journal/state_file.h"
#include "coordinator/launch/worker_pool.h"
#include "coordinator/metrics/metrics.h"
#include "coordinator/run/context/database.h"
#include "coordinator/run/context/dead_end.h"
#include "coordinator/run/context/job_control.h"
#include "coordinator/run/context/outcome.h"
#include "coordinator/run/context/pipe_spool.h"

namespace convoy::run {

struct StepChoice {
  size_t first = 0;  // Earlier steps are passed over.
  bool goes_on_after_failure = false;
};

// What the steps of a running job share.
struct Context {
  log::JobLog& log;
  journal::Journal& journal;
  journal::StateFile& state_file;
  JobControl& control;
  Database& database;  // Its session is that of `home`.
  launch::WorkerPool& workers;
  metrics::Metrics& metrics;
  JobOutcome& outcome;  // With an entry for each step.
  Milliseconds checkpoint_interval;
  schedule::Restarts restarts;  // Each step starts with all of them.
  std::optional<Seconds> latency;
  bool is_round_robin;  // To the instances of a file writer.
  ExitCode reject_exit_code;
  std::string give_up_command;
  std::vector<std::string> secrets;              // Of all steps; none is empty.
  uint64_t expected_records = 0;                 // If the input has been counted.
  std::map<std::string, FileStamp> seen_inputs;  // As in JobOptions.
  std::string work_schema;  // For Convoy's own tables; empty for that of each target.
  bool accepts_missing_rows = false;
  std::string rejects_path;  // For the bad rows of steps that have no error tables.
  // The job's first logon that writes. Its database has the journal.
  std::optional<plan::Access> home;
  bool is_resumed = false;
  // By step and path. Those that were read to tell which run this is wait here for their step.
  std::map<std::pair<std::string, std::string>, PipeSpool> pipes;
  // Before a step that has work to do. Its failure is the step's.
  std::function<void(const plan::Step&)> before_step;
  uint64_t last_attempt = 0;
  bool needs_giving_up = false;        // Running the job again as it is would only fail again.
  std::vector<std::string> aftermath;  // What a failed step has left, for the job's last lines.

  void notice(const plan::Logger& logger, const std::string& text) const {
    log.notice(logger.name, logger.private_log, text);
  }
  void detail(const plan::Logger& logger, const std::string& text) const {
    log.detail(logger.name, logger.private_log, text);
  }
  StepOutcome& step_outcome() const {
    return *std::ranges::find(outcome.steps, log.step(), &StepOutcome::name);
  }

  void trace(const plan::Logger& logger, const std::string& text) const {
    if (logger.traces) record(logger, "trace: " + text);
  }
  // In the operator's private log, or else in the public one, but not on the console.
  void record(const plan::Logger& logger, const std::string& text) const {
    log.record(logger.private_log.empty() ? std::string(log::public_log) : logger.private_log,
               logger.name, text);
  }

  // Opens it unless it is open. `path` may name a member of an archive that comes through a pipe.
  PipeSpool& pipe(const std::string& step, const std::string& path);
  void close_pipes(const std::string& step) {
    std::erase_if(pipes, [&](const auto& entry) { return entry.first.first == step; });
  }

  // Where the files are. Throws Failure.
  std::vector<Sighting> run_file_operation(schedule::HostId host,
                                           const FileOperation& operation) const {
    return workers.run_file_operation(host, operation, [this] { control.check(); });
  }

  // Runs `work`, and again if it loses a session or finds the server full. `work` must be safe to
  // repeat. A first logon that fails is most likely a wrong address, so it is not tried again
  // unless `has_reached` holds.
  void retry(const plan::Logger& logger, const std::function<bool()>& has_reached,
             const std::function<void()>& work) const;

  // That committed work no longer matches the job.
  DeadEnd cannot_resume(const std::string& problem) const;
  // Throws `cannot_resume` if a part that `stored` has is another in `current`.
  void check_unchanged(const StepState& stored, const std::vector<Fingerprint>& current) const;
};

}  // namespace convoy::run
