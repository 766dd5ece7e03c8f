#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/rehearsal/stage.h"

namespace convoy::run {

// Takes all the rows of a data step through the workers' own readers and sinks, but in this process
// and on the stage's sessions, and lists the rejects. Throws CannotRehearse before it does
// anything, and Failure if the real step would fail.
ExitCode rehearse_transfer(Context& context, Stage& stage, const plan::Step& step,
                           StepOutcome& outcome);

}  // namespace convoy::run
