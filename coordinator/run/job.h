#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/failure.h"
#include "coordinator/launch/cluster.h"
#include "coordinator/state/home.h"

namespace convoy::run {

struct JobOptions {
  std::string script;
  std::string script_charset;  // iconv's name.
  std::vector<std::string> variable_files;
  std::vector<std::string> variables;  // As given to -u.
  std::string name;                    // Empty for an unnamed job.
  state::Home::Overrides folders;
  std::optional<Seconds> checkpoint_interval;
  uint32_t max_restarts = 5;
  std::optional<Seconds> restart_pause;
  std::string first_step;  // A name, or a number from 1.
  std::optional<Seconds> latency;
  bool deals_in_turn = false;
  bool goes_on_after_failure = false;
  bool shows_private_logs = false;
  bool in_sandbox = false;
  launch::Cluster cluster;
  std::optional<std::string> metrics_address;
  std::string program;  // With its arguments, the command as typed.
  std::vector<std::string> arguments;
};

// Compiles and runs a job script, or resumes it. Prints and logs whatever goes wrong after the log
// is open, and throws Failure for what goes wrong before.
ExitCode run_job(const JobOptions& options);

}  // namespace convoy::run
