#pragma once

#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

// The files to read, in input order. Throws Failure if there is none, or one cannot be opened.
std::vector<FileStamp> list_input_files(const FileInput& input);

// Whether it can be read only once: a FIFO, or one of this process's own descriptors. The stamp of
// such an input has nothing but its path.
bool is_pipe(const std::string& path);

}  // namespace convoy::plan
