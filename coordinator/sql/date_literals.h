#pragma once

// Strings that are read as dates. PostgreSQL would read 01/02/03 month first.

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Text in which the order of day, month and year is open, as a regular expression.
constexpr std::string_view unclear_date =
    "^ *([0-9]{1,2}[-/. ][0-9]{1,2}[-/. ][0-9]{1,4}|[0-9]{1,2}[-/. ]?[A-Za-z]{3,9}[-/. "
    "]?[0-9]{1,2})"
    "([ T].*)?$";

bool is_unclear_date(const Node& node);
Error unclear_date_error(const Node& literal);
// Puts a string into ISO form, if it is written in the FORMAT of the column that it goes into.
void read_by_format(Node& literal, const std::string& format, TypeKind kind);

}  // namespace convoy::sql
