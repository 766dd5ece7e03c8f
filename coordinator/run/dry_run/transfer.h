#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/dry_run/sessions.h"

namespace convoy::run {

// Drives a data step as a real run does, but with one worker in this process and on the dry run's
// sessions, and lists the rejects. Throws NoDryRun before it does anything, and Failure if the real
// step would fail.
ExitCode dry_run_transfer(Context& context, DryRunSessions& sessions, const plan::Step& step,
                          StepOutcome& outcome);

}  // namespace convoy::run
