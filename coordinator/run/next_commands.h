#pragma once

// The commands that a failed job prints for its user to run.

#include "coordinator/run/job.h"

namespace convoy::run {

// The job's own command line.
std::string command_without_secrets(const JobOptions& options,
                                    const std::vector<std::string>& secrets);
// For this machine. `folder` is the checkpoint folder, if one was given.
std::string give_up_command(const std::string& key, const std::string& folder);

}  // namespace convoy::run
