#pragma once

// Gives a writer's staged files their names.

#include <functional>
#include <string>
#include <vector>

#include "common/stores/store.h"

namespace convoy::run {

// Store the result before publishing.
void note_times(std::vector<Output>& outputs);

// Can be repeated after a crash at any point. Returns the files that look like further parts of
// this output, but are left from another.
std::vector<std::string> publish(const WriterPlan& plan, std::vector<Output>& outputs,
                                 const Publisher& publisher = {});
// Those files, among the ones that exist.
std::vector<std::string> stale_parts(const WriterPlan& plan, const std::vector<Output>& outputs,
                                     const std::function<bool(const std::string&)>& exists);
// After a failure: lets go of whoever is waiting to read the output from a pipe.
void release_reader(const WriterPlan& plan);

}  // namespace convoy::run
