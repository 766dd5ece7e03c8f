#pragma once

#include "coordinator/cli/options.h"
#include "coordinator/frontends/one_line/load/load.h"

namespace convoy::cli {

// Those of convoy load that say what to load, and how to read it.
std::vector<Option> load_options();
// Without its paths. The table is the last operand. Throws Failure.
one_line::LoadRequest load_request(const Options& options);

}  // namespace convoy::cli
