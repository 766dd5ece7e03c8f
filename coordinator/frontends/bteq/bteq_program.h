#pragma once

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/program/program.h"

namespace convoy::bteq {

// The script must outlive the program.
std::unique_ptr<program::Program> read_bteq(const legacy::Script& script);

}  // namespace convoy::bteq
