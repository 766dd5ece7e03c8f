#pragma once

#include "common/pg/connection.h"

namespace convoy::pg {

// A query for the rows of error tables, whichever operator has made them. Its columns are job,
// file, line, field, message, record and age, which is lower for rows that were written later.
// `tables` are quoted, and not empty.
std::string error_rows_sql(Connection& session, const std::vector<std::string>& tables);

}  // namespace convoy::pg
