#pragma once

#include <ctime>

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/program/program.h"

namespace convoy::legacy {

// For any utility but BTEQ. `began` is the time of &SYSDATE. The script must outlive the program.
std::unique_ptr<program::Program> read_utility(const Script& script, std::time_t began);

}  // namespace convoy::legacy
