#pragma once

// The blanks that end a CHAR(n) are dropped as it is read, but count where text is joined on.

#include <set>

#include "common/messages/plan.h"
#include "coordinator/plan/column.h"
#include "coordinator/sql/node.h"

namespace convoy::plan {

// Column::width, for a column whose field and type are settled.
int64_t width_of(const Column& column, RecordFormat format, const std::string& charset);
// The same for a value that is computed from `columns`.
int64_t width_of(const Expression& value, const Columns& columns);
// The n of a CHAR(n), or 0.
int64_t width_of(const ValueType& type);

Expression with_padding(Expression value, const Columns& columns);

// The first node of each value, at any depth, whose padding would come before a ||.
std::set<const sql::Node*> joined_values(sql::Span nodes);

}  // namespace convoy::plan
