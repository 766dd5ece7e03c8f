#pragma once

// Steps that the journal has as done.

#include "coordinator/run/context/databases.h"

namespace convoy::run {

// Throws DeadEnd unless those from `first` on are still what the script says, their input is what
// they read, and their rows are in their tables.
void check_finished_steps(Context& context, const plan::JobPlan& plan, size_t first);
// The second of those, for one step.
void check_inputs_unchanged(Context& context, const plan::Step& step, StepState& stored);

// Drops what a data step that has just been saved as done no longer needs.
void drop_ledgers(Context& context, Databases& databases, const plan::Step& step);
// The same for a step that an earlier run has done, whose ledgers' names others may have by now.
void release_ledgers(Context& context, Databases& databases, const plan::Step& step);

}  // namespace convoy::run
