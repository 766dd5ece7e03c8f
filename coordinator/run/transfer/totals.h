#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// The closing figures of a data step, also of one that an earlier run has finished.
void log_totals(const Context& context, const plan::Transfer& transfer, const StepState& step);

}  // namespace convoy::run
