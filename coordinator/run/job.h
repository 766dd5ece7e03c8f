#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/failure.h"
#include "coordinator/launch/cluster.h"
#include "coordinator/run/context/observer.h"
#include "coordinator/run/context/outcome.h"
#include "coordinator/run/script_input.h"

namespace convoy::run {

// Private logs from which `convoy rejects` learns how a job's records were laid out.
constexpr std::string_view first_id_log = "CONVOY_RUN";
constexpr std::string_view charset_log = "CONVOY_CHARSET";
// In place of a character set. Such records keep their framing, and need no line end.
constexpr std::string_view binary_records = "binary";

enum class SumsUp : uint8_t { Never, OnTerminal, Always };

struct JobOptions {
  ScriptOptions script;
  std::string name;  // Empty for an unnamed job.
  state::Home::Overrides folders;
  std::optional<Seconds> checkpoint_interval;
  uint32_t max_restarts = 5;
  std::optional<Seconds> restart_pause;
  std::optional<Seconds> lock_timeout;
  std::string first_step;  // A name, or a number from 1.
  std::optional<Seconds> latency;
  bool is_round_robin = false;
  bool goes_on_after_failure = false;
  bool shows_private_logs = false;
  bool in_sandbox = false;
  launch::Cluster cluster;
  std::optional<std::string> metrics_address;
  std::string program;  // With its arguments, the command as typed.
  std::vector<std::string> arguments;
  bool is_dry_run = false;
  std::string work_schema;
  bool accepts_missing_rows = false;
  bool always_warns_of_rejects = false;  // Whatever the script's RejectExitCode is.
  bool has_standard_output = true;       // For rows. It has not if the report goes there.
  Observer* observer = nullptr;

  // The rest is for the commands that build their own job.
  std::string identity;  // What tells this unnamed job from others on the same target.
  uint64_t expected_records = 0;
  // By path, the remote files that were looked through to build the job. They must not have
  // changed.
  std::map<std::string, FileStamp> seen_inputs;
  bool is_brief = false;  // TPT's routine lines go to the log alone.
  SumsUp sums_up = SumsUp::OnTerminal;
  std::vector<std::pair<std::string, std::string>> log_entries;  // Private logs, and their texts.
};

// Compiles and runs a job script, or resumes it. Prints and logs whatever goes wrong after the log
// is open, and throws Failure for what goes wrong before.
JobOutcome run_job(const JobOptions& options);

}  // namespace convoy::run
