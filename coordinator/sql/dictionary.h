#pragma once

// Teradata's DBC and SYS_CALENDAR views, as queries on PostgreSQL's catalog.

#include "coordinator/sql/node.h"

namespace convoy::sql {

bool is_dictionary_schema(std::string_view name);
std::optional<std::string> dictionary_query(const TableName& view);
// Whether the views have a column of this name whose text compares ignoring case.
bool is_dictionary_text(std::string_view column);
// Throws Error at any other object of those schemas, unless the schema is in double quotes.
void check_dictionary_names(Span nodes);

}  // namespace convoy::sql
