#pragma once

// The blanks that end a CHAR(n) are dropped as it is read, but count where text is joined on.

#include "common/messages/plan.h"
#include "coordinator/plan/column.h"

namespace convoy::plan {

// Column::width, for a column whose field and type are settled.
int64_t width_of(const Column& column, RecordFormat format, const std::string& charset);
// The n of a CHAR(n), or 0.
int64_t width_of(const ValueType& type);

// For two sides of a UNION ALL.
void unite_widths(Column& column, const Column& other);

}  // namespace convoy::plan
