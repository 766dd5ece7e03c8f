#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/dry_run/stage.h"

namespace convoy::run {

// Takes all the rows of a data step through the workers' own readers and sinks, but in this process
// and on the stage's sessions, and lists the rejects. Throws NoDryRun before it does
// anything, and Failure if the real step would fail.
ExitCode dry_run_transfer(Context& context, Stage& stage, const plan::Step& step,
                          StepOutcome& outcome);

}  // namespace convoy::run
