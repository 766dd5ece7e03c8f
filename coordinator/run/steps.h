#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// Runs the steps that are not yet done, and returns the highest of their exit codes. The job's
// state is left behind only if there is something to resume.
ExitCode run_steps(Context& context, const plan::JobPlan& plan, StepChoice choice);

}  // namespace convoy::run
