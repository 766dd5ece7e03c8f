#pragma once

// A retry may spell its home server in another way, and run in another folder. Fingerprints have
// both, so those of two tries can be compared only after allowing for that.

#include "coordinator/plan/job_plan.h"

namespace convoy::run {

struct Surroundings {
  std::string server;  // As `Access::describe_server` gives it.
  std::string folder;
};

// Of all that the job does, wherever it runs. Other servers can be told apart only by their names.
uint64_t signature_of(const plan::JobPlan& plan, const Surroundings& here);
// Gives a run that was found in the home database the fingerprints and output paths that it would
// have had here.
void respell(JobState& run, const plan::JobPlan& plan, const Surroundings& here);

}  // namespace convoy::run
