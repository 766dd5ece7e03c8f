#pragma once

#include "coordinator/run/context.h"

namespace convoy::run {

// Runs or resumes a Load or Inserter step, and stores it as done. Throws Failure or Stopped.
ExitCode run_load_step(Context& context, const plan::Step& step, const plan::Load& load);

}  // namespace convoy::run
