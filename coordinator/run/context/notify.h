#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// Tells the system log or the operator's NotifyExit program of an event, if its NotifyLevel reaches
// `level`. Trouble in doing so costs a note and nothing more.
void notify(const Context& context, const plan::Logger& logger, plan::Notify::Level level,
            std::string_view event, const Counts& counts = {},
            std::optional<ExitCode> code = std::nullopt);

}  // namespace convoy::run
