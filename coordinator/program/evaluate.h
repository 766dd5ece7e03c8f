#pragma once

// The expressions of a script's own commands, such as IF and SET. They hold constants and status
// values. Calls throw Failure.

#include "coordinator/program/status.h"
#include "coordinator/script/syntax.h"

namespace convoy::program {

bool holds(const script::Expression& condition, const Status& status);
int64_t integer_of(const script::Expression& value, const Status& status);
std::string text_of(const script::Expression& value, const Status& status);

}  // namespace convoy::program
