#pragma once

// A BTEQ import of many records, as a job of its own.

#include "coordinator/program/instruction.h"
#include "coordinator/run/bteq/session.h"
#include "coordinator/run/job.h"

namespace convoy::run {

// Nothing, with nothing done, if only the session itself can run the request. Throws what the
// request would for a missing table or column. Otherwise all the good rows are committed, or none.
std::optional<JobOutcome> import_in_bulk(const program::Request& request, Session& session,
                                         JobOptions options, bool stops_at_reject);

}  // namespace convoy::run
