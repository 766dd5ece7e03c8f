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
void note_times(std::vector<Output>& outputs);

struct Publisher {
  std::function<void()> store = [] {};          // Must put the outputs, as they are now, on disk.
  std::function<void()> while_waiting = [] {};  // Called now and then, and may throw.
};

// Can be repeated after a crash at any point. Returns the files that look like further parts of
// this output, but are left from another.
std::vector<std::string> publish(const WriterPlan& plan, std::vector<Output>& outputs,
                                 const Publisher& publisher = {});
// After a failure: lets go of whoever is waiting to read the output from a pipe.
void release_reader(const WriterPlan& plan);

}  // namespace convoy::run
