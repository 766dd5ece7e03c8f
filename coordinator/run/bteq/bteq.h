#pragma once

#include "coordinator/program/program.h"
#include "coordinator/run/job.h"

namespace convoy::run {

struct BteqOptions {
  JobOptions job;  // Its variables hold for the session, and the rest is for imports.
  std::optional<int64_t> reject_severity;  // In place of that of any other error.
  bool is_interactive = false;             // No mistake ends the program.
};

// Runs a program of BTEQ's from the top, in one session. The outcome has a step for each import.
JobOutcome run_bteq(program::Program& program, const BteqOptions& options);

}  // namespace convoy::run
