#pragma once

#include <functional>

#include "coordinator/plan/access.h"
#include "coordinator/script/token_stream.h"

namespace convoy::plan {

// Needs no database. Throws Failure with exit code 8.
// With `on_failure`, a step that fails for another cause than a missing variable is left out.
JobPlan compile(const script::Job& job, script::Environment& environment,
                const LogonContext& logons,
                const std::function<void(const Failure&)>& on_failure = {});

}  // namespace convoy::plan
