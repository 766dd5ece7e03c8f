#pragma once

#include "coordinator/plan/job_plan.h"
#include "coordinator/plan/operators/attributes.h"

namespace convoy::plan {

// How logons are completed, which is the same for a whole job.
struct LogonContext {
  std::string wallet_path;
  bool is_replaced = false;  // By the sandbox's, so the script's are not even read.
};

Access compile_access(const Attributes& attributes, const LogonContext& context);

}  // namespace convoy::plan
