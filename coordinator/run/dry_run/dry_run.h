#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/dry_run/sessions.h"

namespace convoy::run {

// --dry-run. The context's database must open its sessions on the sessions.
ExitCode dry_run_steps(Context& context, DryRunSessions& sessions, const plan::JobPlan& plan,
                       StepChoice choice);

}  // namespace convoy::run
