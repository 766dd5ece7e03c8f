#pragma once

// Teradata's DBC and SYS_CALENDAR views, as queries on PostgreSQL's catalog.

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

bool is_dictionary_schema(std::string_view name);
std::optional<std::string> dictionary_query(const TableName& view);
// The rows of one of DBC's views, such as "Columns", for one schema. That may be a temporary one.
std::string dictionary_query_in(std::string_view view, const std::string& schema);

}  // namespace convoy::sql
