#include "coordinator/sql/bind/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/sql/parse/postgres_parser.h"

namespace convoy::sql {
namespace {

// People read these statements too, so a name has quotes only if it needs them.
std::string name_sql(const std::string& name) {
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  const bool is_word =
      std::ranges::all_of(name, is_plain) && !is_one_of(name, {"if", "system_user"});
  return is_word && count_statements(fmt::format("CREATE TABLE {} ()", name))
             ? name
             : pg::quote_name(name);
}

}  // namespace

std::string Table::sql() const {
  return (schema.empty() ? "" : name_sql(schema) + '.') + name_sql(name);
}

const Column* Table::find(std::string_view column) const {
  auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) found = std::ranges::find(columns, lower(column), &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find_if(columns,
                                 [&](const Column& each) { return same_word(each.name, column); });
  }
  return found == columns.end() ? nullptr : &*found;
}

std::shared_ptr<const Table> Catalog::find_table(const TableName& name, Use /*use*/) {
  return std::make_shared<const Table>(
      Table{.schema = lower(name.schema), .name = lower(name.name), .is_open = true});
}

pg::Error::Fields Catalog::missing_table(const TableName& name) {
  return {"42P01", fmt::format("Object '{}' does not exist.", name.describe())};
}

std::optional<std::string> Catalog::find_schema(const std::string& name) { return lower(name); }

Signature Catalog::describe(const std::string& /*expression*/) { return {}; }

std::optional<std::vector<Column>> Catalog::describe_query(const std::string& /*query*/) {
  return std::nullopt;
}

FunctionTraits Catalog::find_function(const std::string& /*name*/) { return {}; }

bool Catalog::has_merge() { return true; }

}  // namespace convoy::sql
