#include "coordinator/plan/values/assignments.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy::plan {

// The input may lack columns or have more fields, but not both, which is more likely a misspelling.
std::vector<Assignment> generate_assignments(const catalog::Table& table, const Fields& fields) {
  std::vector<Assignment> assignments;
  std::vector<std::string> unfilled;
  for (const auto* column : table.insertable_columns()) {
    if (fields.find(column->name)) {
      assignments.push_back({column, {{sql::Node::Kind::Field, column->name}}});
    } else {
      unfilled.push_back(column->name);
    }
  }
  if (!unfilled.empty() && assignments.size() < fields.names().size()) {
    throw sql::Error(
        0, fmt::format("the input has no field for column {} of {}", unfilled[0], table.name),
        "name the schema's columns as the table's, or write the INSERT out");
  }
  return assignments;
}

std::vector<Assignment> written_assignments(const catalog::Table& table,
                                            const sql::Insert& insert) {
  auto columns = table.insertable_columns();
  if (!insert.columns.empty()) {
    std::vector<std::string> names;
    for (const auto* column : std::exchange(columns, {})) names.push_back(column->name);
    for (const auto& name : insert.columns) {
      const auto* column = table.find(name.text);
      if (column == nullptr) {
        throw sql::Error(name.byte_offset,
                         fmt::format("{} has no column {}", table.name, name.text),
                         suggest(name.text, names));
      }
      if (column->generated) {
        throw sql::Error(name.byte_offset,
                         fmt::format("column {} is generated, and takes no value", column->name));
      }
      if (std::find(columns.begin(), columns.end(), column) != columns.end()) {
        throw sql::Error(name.byte_offset, fmt::format("column {} is named twice", column->name));
      }
      columns.push_back(column);
    }
  }
  if (columns.size() != insert.values.size()) {
    throw sql::Error(insert.values.back()[0].byte_offset,
                     fmt::format("{} has {} columns, but the INSERT has {} values", table.name,
                                 columns.size(), insert.values.size()),
                     "name the columns that the values are for");
  }
  std::vector<Assignment> assignments;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (insert.values[i].size() != 1 || !insert.values[i][0].is("DEFAULT")) {
      assignments.push_back({columns[i], insert.values[i]});
    }
  }
  return assignments;
}

}  // namespace convoy::plan
