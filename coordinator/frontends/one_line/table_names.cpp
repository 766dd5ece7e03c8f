#include "coordinator/frontends/one_line/table_names.h"

#include "common/pg/quote.h"

namespace convoy::one_line {

sql::TableName table_named(const std::string& text) {
  try {
    return sql::parse_table_name(text);
  } catch (const sql::Error&) {
    const size_t dot = text.find('.');
    return {dot == std::string::npos ? "" : text.substr(0, dot), text.substr(dot + 1)};
  }
}

std::string sql_name(const sql::TableName& table) {
  return (table.schema.empty() ? "" : pg::quote_name(table.schema) + '.') +
         pg::quote_name(table.name);
}

}  // namespace convoy::one_line
