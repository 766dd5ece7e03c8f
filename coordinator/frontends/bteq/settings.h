#pragma once

#include "coordinator/frontends/legacy/statement.h"
#include "coordinator/program/instruction.h"

namespace convoy::bteq {

// The statement is positioned after the dot and any SET. Nothing if it is no setting. Throws
// Failure for a wrong one.
std::optional<program::Configure> read_setting(legacy::Statement& statement);

}  // namespace convoy::bteq
