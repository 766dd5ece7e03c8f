#pragma once

#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// A job's CASE takes only the first branch that fits. So there is a branch for each set of
// conditions that may hold together, and each comes before its subsets. Throws Failure if there are
// too many.
std::vector<script::Branch> branches_of(const std::vector<Application>& applications,
                                        const Statement& where);

}  // namespace convoy::legacy
