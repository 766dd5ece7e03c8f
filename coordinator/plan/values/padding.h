#pragma once

#include "common/messages/plan.h"
#include "coordinator/plan/column.h"

namespace convoy::plan {

// Column::width, for a column whose field and type are settled.
int64_t width_of(const Column& column, RecordFormat format, const std::string& charset);

// The value with the blanks that end a CHAR(n), which count once text is joined on after them.
Expression with_padding(Expression value, const Columns& columns);

}  // namespace convoy::plan
