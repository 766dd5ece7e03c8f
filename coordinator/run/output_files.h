#pragma once

// A writer's files grow in a staging area, and take their names only when the step's rows are all
// there.

#include <functional>
#include <string>
#include <vector>

#include "common/messages/layout.h"

namespace convoy::run {

// Sets `plan.staging` to a hidden folder named by `key`: beside the output, or in `fallback_folder`
// if that is a pipe or device, which also gets all rows as one file. Throws Failure if the output
// cannot be written. Give the plan its fields first, so that the folder for LOBs is checked too.
void prepare_staging(WriterPlan& plan, const std::string& key, const std::string& fallback_folder);
// Leaves it there, and empty.
void clear_staging(const WriterPlan& plan);
void remove_staging(const WriterPlan& plan);

// Store the result before publishing.
void note_starting_lengths(std::vector<Output>& outputs);
// Can be repeated after a crash at any point. `while_waiting` is called now and then, and may
// throw. Returns the files that look like further parts of this output, but are left from another.
std::vector<std::string> publish(const WriterPlan& plan, const std::vector<Output>& outputs,
                                 const std::function<void()>& while_waiting);

}  // namespace convoy::run
