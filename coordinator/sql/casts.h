#pragma once

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Turns Cast nodes into PostgreSQL's SQL.
Nodes lower_casts(Span nodes);

// SQL that gives a date, time or number as text. CAST drops the blanks round a number.
Nodes print_by_format(Span value, const std::string& format, bool keeps_blanks);

// SQL that reads the text `value` as `type` by the rules that a worker applies to a field: blank
// is NULL, 12.0 is an integer and 9.5 is not, dates are ISO.
Nodes read_text_as(Span value, const ValueType& type, const std::string& column_format = {});

}  // namespace convoy::sql
