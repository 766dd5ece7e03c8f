#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/script_input.h"

namespace convoy::run {

struct Ending {
  ExitCode code = ExitCode::Failed;  // The highest of the steps'.
  bool is_over = false;              // No step is left to run.
};

// Runs the steps that are not yet done.
Ending run_steps(Context& context, const ScriptInput& script, const plan::JobPlan& plan,
                 StepChoice choice);

// Of a step that has not run.
StepOutcome blank_outcome(const plan::Step& step);

}  // namespace convoy::run
