#pragma once

#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

// The files to read, in input order. Throws Failure if there is none, or one cannot be opened.
std::vector<FileStamp> list_input_files(const Input& input);

}  // namespace convoy::plan
