#pragma once

// What a job has done. The closing summary and the JSON report are both made from this.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/failure.h"
#include "common/messages/control.h"

namespace convoy::run {

struct TargetOutcome {
  std::string name;
  bool is_file = false;
  Counts counts;
  std::vector<std::string> first_rejects;
};

struct StepOutcome {
  enum class Status : uint8_t { Done, DoneEarlier, Failed, NotRun };

  std::string name;
  Status status = Status::NotRun;
  double seconds = 0;
  std::vector<TargetOutcome> targets;  // If it failed, with what is committed.
  Timing timing;
  bool reads_query = false;
};

struct JobOutcome {
  ExitCode code = ExitCode::Failed;
  std::string id;
  std::string first_id;  // Of the job that began the run. The run's rejects go by it.
  bool is_dry_run = false;
  bool is_resumable = false;
  double seconds = 0;
  std::optional<Failure> failure;
  std::vector<StepOutcome> steps;
  std::string decisions;  // Of a one-line load: a JSON object, whose members the report takes on.
  // Of a job that is over: makes it so that running the job again starts a new run. It is the last
  // thing for the process to do. False if a signal has come first, so that the run is kept.
  std::function<bool()> forget_run;
  std::optional<ExitCode> chosen_exit_code;  // By the script, or by --reject-exit-code. Any number.

  ExitCode exit_code() const { return chosen_exit_code.value_or(code); }
  Counts rows() const;
};

std::vector<std::string> summary_of(const JobOutcome& job);
// docs/formats.md describes it.
std::string report_of(const JobOutcome& job);

}  // namespace convoy::run
