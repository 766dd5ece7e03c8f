#pragma once

#include "coordinator/run/context/context.h"
#include "coordinator/run/dry_run/stage.h"

namespace convoy::run {

// --dry-run. The context's database must open its sessions on the stage.
ExitCode dry_run_steps(Context& context, Stage& stage, const plan::JobPlan& plan,
                       StepChoice choice);

}  // namespace convoy::run
