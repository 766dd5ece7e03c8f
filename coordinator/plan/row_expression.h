#pragma once

// The script's own expressions: WHERE, CASE and derived columns.

#include "common/messages/plan.h"
#include "coordinator/plan/column.h"

namespace convoy::plan {

// These throw Failure with exit code 8.
Expression bind_condition(const script::Expression& condition, const Columns& columns);
// `result` gives the value its name, and its type if it is declared; otherwise it receives one.
// It receives the width of a CHAR too.
Expression bind_value(const script::Expression& value, const Columns& columns, Column& result);
size_t find_column(const script::Text& name, const Columns& columns);

// For a fingerprint.
std::string describe(const script::Expression& expression);

}  // namespace convoy::plan
