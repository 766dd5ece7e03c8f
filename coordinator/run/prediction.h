#pragma once

// A program takes its path by what its steps have done, and the journal has all of that. So a run
// that is resumed takes the same path again.

#include "common/messages/state.h"
#include "coordinator/program/program.h"

namespace convoy::run {

// Of a step that is done.
void note_result(const program::RunStep& step, const StepState& result, program::Status& status);

// The steps that `run` has done, and those that follow if each succeeds with no rows. Throws
// Failure.
std::vector<program::RunStep> predict_steps(program::Program& program, const JobState& run);

}  // namespace convoy::run
