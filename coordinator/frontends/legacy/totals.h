#pragma once

// The lines in which each utility sums its work up. Wrappers search logs for them.

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/program/instruction.h"

namespace convoy::legacy {

// After an END.
program::Instruction log_totals(Utility utility);
// The last line of a run.
std::string return_code_line(int64_t code);

}  // namespace convoy::legacy
