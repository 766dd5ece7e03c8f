#pragma once

// `convoy run` as the C++ library starts it. The job comes over common/library_channel.h, and its
// id, its progress and its outcome go back the same way.

#include "coordinator/cli/commands.h"

namespace convoy::cli {

bool is_for_library(const Invocation& invocation);
ExitCode run_for_library(Invocation invocation);

}  // namespace convoy::cli
