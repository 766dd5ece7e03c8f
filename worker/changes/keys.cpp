#include "worker/changes/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"

namespace convoy::changes {

const TableColumn& column_named(const ChangedTable& table, const std::string& name) {
  return *std::ranges::find(table.columns, name, &TableColumn::name);
}

std::string compared_column(std::string_view row, const TableColumn& column) {
  return pg::comparable(fmt::format("{}.{}", row, pg::quote_name(column.name)),
                        column.type.equality);
}

std::string compared_columns(const ChangedTable& table, std::string_view row,
                             const std::vector<std::string>& names) {
  std::vector<std::string> columns;
  columns.reserve(names.size());
  for (const auto& name : names) columns.push_back(compared_column(row, column_named(table, name)));
  return join(columns);
}

std::string compared_value(const std::string& sql, const TableColumn& column) {
  return pg::comparable(fmt::format("CAST({} AS {}){}", sql, column.type.name, column.collation),
                        column.type.equality);
}

bool is_for_nulls(const ChangedTable& table, const std::string& index) {
  const auto& keys = table.unique_keys;
  const auto found = std::ranges::find(keys, index, &ColumnSet::name);
  return found != keys.end() &&
         std::ranges::find(keys, found->columns, &ColumnSet::columns) != found;
}

bool has_colliding_nulls(const ChangedTable& table, const std::vector<std::string>& key) {
  return std::ranges::count_if(table.unique_keys, [&](const ColumnSet& index) {
           return std::ranges::is_permutation(index.columns, key);
         }) > 1;
}

std::string conflict_in(const ChangedTable& table, const ColumnSet& index, std::string_view row,
                        std::string_view other) {
  if (!is_for_nulls(table, index.name)) {
    return fmt::format("({}) = ({})", compared_columns(table, row, index.columns),
                       compared_columns(table, other, index.columns));
  }
  const auto has_null = [&](std::string_view either) {
    std::string tests = "false";
    for (const auto& name : index.columns) {
      if (column_named(table, name).not_null) continue;
      tests += fmt::format(" OR {}.{} IS NULL", either, pg::quote_name(name));
    }
    return tests;
  };
  auto condition = fmt::format("({}) AND ({})", has_null(other), has_null(row));
  for (const auto& name : index.columns) {
    const auto& column = column_named(table, name);
    condition += fmt::format(" AND ARRAY[{}] = ARRAY[{}]", compared_column(row, column),
                             compared_column(other, column));
  }
  return condition;
}

}  // namespace convoy::changes
