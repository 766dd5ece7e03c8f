#pragma once

#include "coordinator/report/answer.h"
#include "coordinator/report/output.h"

namespace convoy::report {

// The records of EXPORT DATA and EXPORT INDICDATA. Every column of `query` has a known type.
std::unique_ptr<Output> record_output(const catalog::CompiledQuery& query, const Shape& shape);

}  // namespace convoy::report
