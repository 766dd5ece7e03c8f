#pragma once

#include <string>

#include "coordinator/sql/parse/token.h"

namespace convoy::one_line {

// As SQL would have it, or else just as it is typed.
sql::TableName table_named(const std::string& text);
// For SQL, with every part quoted.
std::string sql_name(const sql::TableName& table);

}  // namespace convoy::one_line
