#pragma once

#include <string>
#include <vector>

#include "common/failure.h"

namespace convoy::cli {

struct Invocation {
  std::string command;  // As it is called in messages: "tbuild" or "convoy run".
  std::vector<std::string> arguments;
};

// Each may throw Failure.
ExitCode run_command(const Invocation& invocation);
ExitCode status_command(const Invocation& invocation);
ExitCode job_command(const Invocation& invocation);
ExitCode kill_command(const Invocation& invocation);
ExitCode abandon_command(const Invocation& invocation);
ExitCode log_command(const Invocation& invocation);
ExitCode sandbox_command(const Invocation& invocation);

}  // namespace convoy::cli
