#pragma once

// BTEQ's commands that shape a report, such as WIDTH and SEPARATOR.

#include <functional>

#include "coordinator/frontends/legacy/statement.h"
#include "coordinator/report/style.h"

namespace convoy::bteq {

// The statement is positioned after the dot and any SET. Empty, with nothing taken, if it is no
// report setting. Throws Failure for a wrong one.
std::function<void(report::Style&)> read_report_setting(legacy::Statement& statement);

}  // namespace convoy::bteq
