#pragma once

// What PostgreSQL's own parser makes of a text.

#include <set>
#include <string>

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

// How many statements `text` holds, or nothing if it is not PostgreSQL's SQL.
std::optional<size_t> count_statements(const std::string& text);
// Throws Error at the token where the parser stops.
void check_syntax(Span tokens);

// Where names stand in a valid statement, as byte offsets.
struct NamePlaces {
  std::set<size_t> tables;
  std::set<size_t> aliased_tables;
  std::set<size_t> written_tables;  // By INSERT, UPDATE or MERGE.
  std::set<size_t> columns;
  std::set<std::string> queries;  // That WITH names.
  std::set<std::string> aliases;  // And the other names that the statement itself defines.
};
NamePlaces find_names(const std::string& text);

}  // namespace convoy::sql
