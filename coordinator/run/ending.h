#pragma once

// What becomes of a run when its job ends.

#include "coordinator/run/context/context.h"

namespace convoy::run {

// After a failure: keeps the run if there is anything to resume. Returns the lines that say how to
// go on, with the job's own `command`.
std::vector<std::string> suspend_run(Context& context, const std::string& command);

// The rest are for a job that has no step left to run.

// Says so if a signal has come. A scheduler that has sent one runs the job again, whatever its exit
// code, so the run must then be kept.
bool is_stopped_when_done(Context& context, ExitCode code);
// Keeps what -s or -n has left half done. False if there is none, so the run is to be forgotten.
bool leave_half_done_steps(Context& context);
// Only warns if the database cannot be told: the job has done its work, and must not be run again.
void forget_run(Context& context);

}  // namespace convoy::run
