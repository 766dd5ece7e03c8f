#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// Runs the commands that are not yet done. Throws Failure or Stopped.
void run_command_step(Context& context, const plan::Step& step, const plan::Commands& commands);

}  // namespace convoy::run
