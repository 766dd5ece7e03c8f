#include "coordinator/catalog/declared_indexes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/pg/index_shapes.h"
#include "coordinator/catalog/mark_text.h"
#include "coordinator/sql/marks.h"

namespace convoy::catalog {
namespace {

// A script's name for an index follows the table's. The server's own names have one of these ends.
std::string own_name(const std::string& index, const Table& table) {
  const bool is_generated =
      std::ranges::any_of(std::array{"_key", "_pkey", "_idx"}, [&](const char* end) {
        return std::string_view(index)
            .substr(0, index.find_last_not_of("0123456789") + 1)
            .ends_with(end);
      });
  if (is_generated) return {};
  return index.starts_with(table.name + '_') ? index.substr(table.name.size() + 1) : index;
}

// Empty if it was not declared, or if one of them has since been dropped or renamed.
std::vector<std::string> primary_index_columns(pg::Connection& session, const Table& table) {
  const auto found = session.run(
      fmt::format("SELECT {} FROM pg_constraint k WHERE conrelid = $1 AND conname = $2", mark_text),
      {table.oid, std::string(sql::primary_index_mark)});
  std::vector<std::string> columns;
  for (const auto& token : sql::tokenize(found.empty() ? "" : found.front().text(0))) {
    if (!token.is_name()) continue;
    if (std::ranges::count(table.columns, token.text, &Column::name) == 0) return {};
    columns.push_back(token.text);
  }
  return columns;
}

// With none declared, the first key is the primary index, or else the first column is.
void put_primary_index_first(std::vector<std::string> columns, const Table& table,
                             std::vector<DeclaredIndex>& indexes) {
  const auto key = std::ranges::find_if(indexes, [&](const DeclaredIndex& index) {
    return index.is_unique && (columns.empty() || index.columns == columns);
  });
  if (key != indexes.end()) {
    std::rotate(indexes.begin(), key, key + 1);
  } else {
    if (columns.empty()) columns = {table.columns.at(0).name};
    indexes.insert(indexes.begin(), {.columns = std::move(columns)});
  }
  indexes[0].is_primary_index = true;
}

}  // namespace

DeclaredIndexes declared_indexes(pg::Connection& session, const Table& table) {
  DeclaredIndexes found;
  for (const auto& shape : pg::describe_indexes(session, table.oid)) {
    if (!shape.is_own || shape.is_for_nulls || !shape.is_valid) continue;
    if (shape.is_partial || shape.is_exclusion || shape.is_deferrable || !shape.has_known_parts()) {
      found.others.push_back(shape.oid);
      continue;
    }
    DeclaredIndex index{own_name(shape.name, table), {}, shape.is_unique, shape.is_primary};
    for (const auto& part : shape.parts) index.columns.push_back(part.column);
    if (std::ranges::none_of(found.indexes, [&](const DeclaredIndex& other) {
          return other.columns == index.columns && other.is_unique == index.is_unique;
        })) {
      found.indexes.push_back(std::move(index));
    }
  }
  if (table.has_primary_index && !table.columns.empty()) {
    put_primary_index_first(primary_index_columns(session, table), table, found.indexes);
  }
  return found;
}

}  // namespace convoy::catalog
