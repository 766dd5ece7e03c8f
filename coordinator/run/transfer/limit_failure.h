#pragma once

#include "coordinator/plan/job_plan.h"
#include "coordinator/schedule/events.h"

namespace convoy::run {

// Says which source or target has had too many bad rows, and what to do about it.
Failure limit_failure(const plan::Transfer& transfer, const schedule::Finish& finish);

}  // namespace convoy::run
