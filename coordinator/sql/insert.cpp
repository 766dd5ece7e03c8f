#include "coordinator/sql/insert.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/expressions.h"

namespace convoy::sql {
namespace {

bool starts_query(const Node& node) {
  return node.is_any({"SELECT", "SEL", "WITH", "VALUES", "TABLE", "LOCKING"}) ||
         (node.is_parentheses() && !node.children.empty() && starts_query(node.children[0]));
}

// With no table in scope, these words can only be Teradata's functions.
void name_clock_words(Nodes& nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (starts_query(nodes[i])) continue;
    name_clock_words(nodes[i].children);
    const bool stands_alone = (i + 1 == nodes.size() || nodes[i + 1].kind == Node::Kind::Symbol ||
                               nodes[i + 1].is_any({"END", "ELSE", "WHEN", "THEN", "AND", "OR"})) &&
                              (i == 0 || !(nodes[i - 1].is("AS") || nodes[i - 1].is("::")));
    if (stands_alone && nodes[i].is_any({"DATE", "TIME"})) {
      nodes[i].text = nodes[i].is("DATE") ? "CURRENT_DATE" : "LOCALTIME";
    }
  }
}

// Teradata takes a value that is left out as NULL.
void add_value(Insert& insert, Span value, size_t byte_offset) {
  auto nodes = value.empty() ? compose("NULL", {}, byte_offset)
                             : rewrite_expressions(value, Dialect::Teradata);
  name_clock_words(nodes);
  insert.values.push_back(std::move(nodes));
}

bool is_assignment(Span part) { return part.size() > 2 && part[0].is_name() && part[1].is("="); }

void add_assignments(Insert& insert, const std::vector<Span>& parts) {
  for (const auto part : parts) {
    if (!is_assignment(part)) throw Cursor(part).expected("column = value");
    insert.columns.push_back(part[0]);
    add_value(insert, part.subspan(2), part[0].byte_offset);
  }
}

}  // namespace

std::optional<Insert> read_insert(Cursor cursor) {
  if (!cursor.accept_any({"INSERT", "INS"})) return std::nullopt;
  cursor.accept({"INTO"});
  Insert insert;
  append(insert.table, cursor.dotted_name("the table's name"));
  if (cursor.done() || cursor.accept({".", "*"})) return insert;
  if (cursor.accept({"SET"})) {
    add_assignments(insert, split(cursor.rest()));
    return insert;
  }
  if (cursor.peek().is_parentheses() && cursor.peek(1).is("VALUES")) {
    for (const auto column : split(cursor.parentheses("the columns"))) {
      if (column.size() != 1 || !column[0].is_name()) {
        throw syntax_error(column.empty() ? cursor.peek().byte_offset : column[0].byte_offset,
                           "SQL syntax: expected a column's name");
      }
      insert.columns.push_back(column[0]);
    }
  }
  const bool has_keyword = cursor.accept({"VALUES"});
  const auto& list = cursor.peek();
  if (!list.is_parentheses() || cursor.rest().size() > 1 || list.children.empty() ||
      (!has_keyword && starts_query(list))) {
    return std::nullopt;
  }
  const auto parts = split(list.children);
  if (!has_keyword && std::all_of(parts.begin(), parts.end(), is_assignment)) {
    add_assignments(insert, parts);
    return insert;
  }
  for (const auto part : parts) add_value(insert, part, list.byte_offset);
  if (!insert.columns.empty() && insert.columns.size() != insert.values.size()) {
    throw Error(list.byte_offset, fmt::format("the INSERT names {} columns but has {} values",
                                              insert.columns.size(), insert.values.size()));
  }
  return insert;
}

Insert parse_load_insert(std::string_view text) {
  const auto nodes = parse(text);
  auto statements = split(nodes, ";");
  std::erase_if(statements, [](Span statement) { return statement.empty(); });
  const auto insert = statements.size() == 1 ? read_insert(Cursor(statements[0])) : std::nullopt;
  if (insert) return *insert;
  throw Error(statements.empty() ? 0 : statements.back()[0].byte_offset,
              "this operator takes exactly one INSERT, of one row of values",
              "write INSERT INTO table (a, b) VALUES (:a, :b)");
}

}  // namespace convoy::sql
