#pragma once

// A job's steps prepare its tables for each other, so a run undoes what the finished steps of an
// earlier, dead run have prepared.

#include "coordinator/journal/state_object.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// Null if the run is alive, or has got on since `run` was read. Brings `run` up to date otherwise.
std::shared_ptr<void> claim_dead_run(Context& context, const journal::StateObject& object,
                                     JobState& run, Milliseconds patience);

// Marks the dead runs of this same job among `objects`. Returns those with finished loads, which
// only their own input will finish. The job's home must be open.
std::vector<JobState> supersede_other_runs(Context& context,
                                           const std::vector<journal::StateObject>& objects);

}  // namespace convoy::run
