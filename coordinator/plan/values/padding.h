#pragma once

// The blanks that end a CHAR(n) are dropped as it is read, but count where text is joined on.

#include <set>

#include "common/messages/plan.h"
#include "coordinator/plan/column.h"
#include "coordinator/sql/node.h"

namespace convoy::plan {

// Column::width, for a column whose field and type are settled.
int64_t width_of(const Column& column, RecordFormat format, const std::string& charset);
// The n of a CHAR(n), or 0.
int64_t width_of(const ValueType& type);

// Sets the width of a column that is computed from `columns`.
void measure(const Expression& value, const Columns& columns, Column& derived);
// For two sides of a UNION ALL.
void unite_widths(Column& column, const Column& other);

// Whether it may end in a CHAR.
bool is_char(const Expression& value, const Columns& columns);
// Throws Failure for a column of uneven width.
Expression with_padding(Expression value, const Columns& columns);

// The first node of each value, at any depth, whose padding would come before a ||.
std::set<const sql::Node*> joined_values(sql::Span nodes);

}  // namespace convoy::plan
