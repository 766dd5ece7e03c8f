#pragma once

#include "coordinator/plan/access.h"
#include "coordinator/script/token_stream.h"

namespace convoy::plan {

// Needs no database. Throws Failure with exit code 8.
JobPlan compile(const script::Job& job, script::Environment& environment,
                const LogonContext& logons);

}  // namespace convoy::plan
