#pragma once

// A writer's files grow in a staging area, and take their names only when the step's rows are all
// there.

#include <filesystem>
#include <string>

#include "common/messages/layout.h"

namespace convoy::run {

// Sets `plan.staging` to a hidden folder named by `key`: beside the output, or in `fallback_folder`
// if that is a pipe or device, which also gets all rows as one file. Throws Failure if the output
// cannot be written. Give the plan its fields first, so that the folder for LOBs is checked too.
void prepare_staging(WriterPlan& plan, const std::string& key, const std::string& fallback_folder);
// Leaves it there, and empty.
void clear_staging(const WriterPlan& plan);
void remove_staging(const WriterPlan& plan);

bool path_exists(const std::string& path);
// Follows links, even to a file that is yet to be made.
std::filesystem::path real_path(std::filesystem::path path);

}  // namespace convoy::run
