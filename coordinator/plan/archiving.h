#pragma once

#include "coordinator/plan/job_plan.h"
#include "coordinator/plan/operators/attributes.h"

namespace convoy::plan {

// Nothing if the reader leaves its files in place. Throws Failure.
std::optional<Archiving> compile_archiving(const Attributes& attributes);
// Throws Failure if the step's other operators do not go with a reader's archiving.
void check_archiving(const Transfer& transfer);

}  // namespace convoy::plan
