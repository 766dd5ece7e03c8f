#pragma once

#include "coordinator/run/transfer/sources.h"
#include "coordinator/run/transfer/step_report.h"

namespace convoy::run {

// A query cannot be read again by position. Where a step cannot simply start over, its rows go to
// a file first, which stays until the step is done.

std::string spool_path(const Context& context, uint32_t source);

// Writes the file, and returns how that went. `plan` is the source's, prepared. Throws pg::Error if
// its snapshot is lost.
schedule::Finish spool_query(Context& context, Databases& databases, Sources& sources,
                             uint32_t source, SourcePlan plan, StepReport& report);

}  // namespace convoy::run
