#include "coordinator/sql/bind/set_tables.h"

#include <fmt/core.h>

#include <map>

#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

// By the name of each column, its value.
using Row = std::map<std::string, std::string>;

const Table& stored_table_of(const Table& target) {
  return target.base ? stored_table_of(*target.base) : target;
}

std::string stored_name(const Table& target, const Column& column) {
  const auto* below = target.base ? target.base->find(column.base_name) : nullptr;
  return below != nullptr ? stored_name(*target.base, *below) : column.name;
}

pg::Error::Fields duplicate_row(const Table& table) {
  return {.sqlstate = "23505",
          .message = fmt::format("Duplicate row in the SET table {}.", table.name),
          .hint = "create the table as MULTISET if it may hold identical rows",
          .code = 2802};
}

Row row_of(const Table& table, const std::string& alias) {
  Row row;
  for (const auto& column : table.columns) {
    if (!column.is_generated) row[column.name] = alias + '.' + pg::quote_name(column.name);
  }
  return row;
}

pg::RowValue value_of(const Table& table, const Row& row) {
  pg::RowValue value;
  for (const auto& column : table.columns) {
    if (!column.is_generated) value.add(row.at(column.name), column.type.value_type());
  }
  return value;
}

// In the form that an index on the column has.
std::string equal_in(const Column& column, const Row& stored, const Row& given, bool may_be_null) {
  const auto form = [&](const Row& row) {
    const auto& sql = row.at(column.name);
    if (column.type.is_text()) return pg::comparable(sql, column.type.equality);
    return column.type.value_type().kind == TypeKind::Other ? fmt::format("CAST({} AS text)", sql)
                                                            : sql;
  };
  return may_be_null
             ? fmt::format("({0} = {1} OR {0} IS NULL AND {1} IS NULL)", form(stored), form(given))
             : fmt::format("{} = {}", form(stored), form(given));
}

std::string stored_row_where(const Table& table, const std::vector<std::string>& conditions) {
  return fmt::format("EXISTS (SELECT FROM {} AS convoy_stored WHERE {})", table.sql(),
                     join(conditions, " AND "));
}

// Many rows are joined with the table by a hash, or else looked up in one of its indexes.
std::string lacks_rows(const Table& table, const Row& stored, const Row& given) {
  const auto identical = value_of(table, stored).identical_to(value_of(table, given));
  std::vector<std::string> indexed{identical};
  std::vector<std::string> nulls;
  const auto& indexes = table.keys.empty() ? table.indexes : table.keys;
  for (const auto& name : indexes.empty() ? Table::Key() : indexes[0]) {
    const auto* column = table.find(name);
    if (column == nullptr || column->is_generated) continue;
    indexed.push_back(equal_in(*column, stored, given, false));
    if (!column->not_null) nulls.push_back(given.at(name) + " IS NULL");
  }
  auto found = "NOT " + stored_row_where(table, indexed);
  if (nulls.empty()) return found;
  return fmt::format("{} AND NOT {}", found,
                     stored_row_where(table, {identical, '(' + join(nulls, " OR ") + ')'}));
}

}  // namespace

std::optional<Command> insert_of_new_rows(const BoundChange& insert, bool overrides_identity) {
  const auto& table = stored_table_of(*insert.table);
  const bool is_one_row = !insert.sources;
  if (!table.is_set || insert.table->is_open || (is_one_row && !table.null_safe_keys.empty())) {
    return std::nullopt;
  }
  Row given;
  Bounds items;
  for (const auto& each : insert.values) {
    const auto name = fmt::format("convoy_{}", items.size() + 1);
    given[stored_name(*insert.table, *each.column)] = "convoy_given." + name;
    // Outside the INSERT's own list, a constant needs its type spelt out.
    items.push_back(phrase("CAST($1 AS $2) AS " + name,
                           list_of(each.value, text_node(each.column->type.unbounded().sql()))));
  }
  pg::RowValue distinct;
  for (const auto& column : table.columns) {
    if (column.is_generated) continue;
    if (given.contains(column.name)) distinct.add(given[column.name], column.type.value_type());
    if (column.varies && !given.contains(column.name)) return std::nullopt;
    given.try_emplace(column.name,
                      fmt::format("CAST({} AS {})", column.default_sql, column.type.sql()));
  }
  const auto stored = row_of(table, "convoy_stored");
  const auto rows =
      to_postgres(phrase(is_one_row ? "SELECT $1" : "SELECT $1 FROM $2",
                         list_of(joined(std::move(items)), insert.sources.value_or(Bound()))));
  const auto head = insert_head(insert, overrides_identity);
  if (!is_one_row) {
    const auto first =
        insert.values.empty() ? "" : fmt::format("DISTINCT ON ({}) *", distinct.distinct_on());
    return Command{fmt::format("{} SELECT {} FROM ({} OFFSET 0) AS convoy_given WHERE {}{}", head,
                               first, rows, lacks_rows(table, stored, given),
                               insert.values.empty() ? " LIMIT 1" : "")};
  }
  std::vector<std::string> conditions;
  for (const auto& column : table.columns) {
    if (!column.is_generated) {
      conditions.push_back(equal_in(column, stored, given, !column.not_null));
    }
  }
  // Unlike NOT EXISTS, this is not planned as a join, so it stops at the first row that it finds.
  return Command{
      fmt::format(
          "{} SELECT convoy_given.* FROM ({} OFFSET 0) AS convoy_given WHERE {} IS NOT TRUE", head,
          rows, stored_row_where(table, conditions)),
      Command::Outcome::WritesRow, duplicate_row(table)};
}

std::optional<Command> duplicate_row_check(const Table& target) {
  const auto& table = stored_table_of(target);
  if (!table.is_set || table.is_open || !table.null_safe_keys.empty()) return std::nullopt;
  const auto stored = value_of(table, row_of(table, "convoy_stored"));
  // The age of a row that this transaction has written is not above 0.
  return Command{fmt::format("SELECT FROM {0} AS convoy_stored WHERE {1} IN (SELECT {1} FROM {0} "
                             "AS convoy_stored WHERE age(xmin) <= 0) "
                             "GROUP BY {2} HAVING count(*) > 1 LIMIT 1",
                             table.sql(), stored.hash(), stored.list()),
                 Command::Outcome::FindsNoRow, duplicate_row(table)};
}

}  // namespace convoy::sql
