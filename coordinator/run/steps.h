#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

struct Ending {
  ExitCode code = ExitCode::Failed;  // The highest of the steps'.
  bool is_over = false;              // No step is left to run.
};

// Runs the steps that are not yet done.
Ending run_steps(Context& context, const plan::JobPlan& plan, StepChoice choice);

}  // namespace convoy::run
