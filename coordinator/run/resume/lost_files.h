#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// A run that is taken over may have left its files on another machine. The steps that made them
// are to run again, as far as no work in a database has been finished since.
void forget_lost_files(Context& context, JobState& run, const plan::JobPlan& plan);

}  // namespace convoy::run
