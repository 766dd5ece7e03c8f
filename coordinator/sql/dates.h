#pragma once

// Teradata's arithmetic on dates. Operands are already rewritten.

#include "coordinator/sql/types.h"

namespace convoy::sql {

// A field, or a string, read as a date; any other value as it is.
Nodes as_date(Span value);
// `sum` is parentheses that add an interval to their first node. It is made a date if that node is
// one: here if its text shows as much, and otherwise once the catalog can be asked.
Nodes keeping_date(Node sum);
// TRUNC(value, 'MM'). Nothing if `unit` is no unit, but a number of digits.
std::optional<Nodes> truncate_date(Span value, Span unit);

bool is_interval_field(const Node& node);
// Takes INTERVAL -'1 02' DAY(3) TO HOUR or the like, and gives a cast.
std::optional<Node> take_interval_literal(Cursor& cursor);
// (later - earlier) DAY TO SECOND, from the parentheses.
Nodes subtract_times(const Node& difference, const ValueType& interval);
// Whether it is an interval with no hours, minutes or seconds.
bool is_whole_days(const Node& node);

}  // namespace convoy::sql
