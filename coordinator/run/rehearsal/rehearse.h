#pragma once

// --dry-run. The context's database must open its sessions on a Stage.

#include "coordinator/run/context/context.h"

namespace convoy::run {

// Rehearses the steps from `first` on, until one fails.
ExitCode rehearse_steps(Context& context, const plan::JobPlan& plan, size_t first);

}  // namespace convoy::run
