#pragma once

#include "coordinator/run/context/databases.h"

namespace convoy::run {

// Runs or resumes a data step, and stores it as done. Throws Failure or Stopped.
ExitCode run_transfer_step(Context& context, Databases& databases, const plan::Step& step,
                           const plan::Transfer& transfer);

}  // namespace convoy::run
