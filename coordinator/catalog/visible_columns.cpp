#include "coordinator/catalog/visible_columns.h"

#include <algorithm>

#include "coordinator/sql/date_literals.h"

namespace convoy::catalog {
namespace {

using sql::Node;
using sql::Nodes;
using sql::Span;

VisibleColumns columns_of_table(pg::Connection& session, const sql::TableName& name) {
  VisibleColumns columns;
  if (const auto relation = find_relation(session, name)) {
    for (const auto& column : describe_columns(session, *relation)) {
      columns.push_back({name.name, column.name, column.format, column.type.kind});
    }
  }
  return columns;
}

VisibleColumns take_source(pg::Connection& session, sql::Cursor& cursor,
                           const QueryResults& results) {
  VisibleColumns columns;
  if (cursor.peek().is_name()) {
    const auto name = sql::table_name(cursor.dotted_name("a table"));
    const auto query =
        name.schema.empty() ? results.named.find(lower(name.name)) : results.named.end();
    columns = query != results.named.end() ? query->second : columns_of_table(session, name);
    for (auto& column : columns) column.table = name.name;
  } else if (cursor.peek().is_parentheses()) {
    const auto& group = cursor.take()[0];
    const auto query = results.subqueries.find(&group);
    columns = query != results.subqueries.end()
                  ? query->second
                  : columns_of_sources(session, group.children, results);
  }
  cursor.accept({"AS"});
  if (cursor.peek().is_name() && !sql::is_keyword(cursor.peek()) &&
      !cursor.peek().is_any({"INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL"})) {
    const auto& alias = cursor.take()[0];
    for (auto& column : columns) column.table = alias.text;
    if (cursor.peek().is_parentheses()) rename_columns(columns, cursor.take()[0]);
  }
  return columns;
}

bool has_strings(Span nodes) {
  return std::any_of(nodes.begin(), nodes.end(), [](const Node& node) {
    return node.kind == Node::Kind::String || has_strings(node.children);
  });
}

void read_for(const VisibleColumn* column, Nodes& nodes, Span value) {
  if (column == nullptr || value.size() != 1) return;
  sql::read_by_format(nodes[value.data() - nodes.data()], column->format, column->kind);
}

void read_row(Nodes& row, const std::vector<const VisibleColumn*>& columns) {
  const auto values = sql::split(row);
  for (size_t i = 0; i < std::min(values.size(), columns.size()); ++i) {
    if (values[i].empty() || values[i].back().is("*")) return;
    read_for(columns[i], row, sql::read_item(values[i]).value);
  }
}

// `body` has the table's name, the columns and any VALUES; `list` is a select list that follows.
void resolve_insert(pg::Connection& session, Nodes& body, Nodes* list) {
  sql::Cursor cursor(body);
  cursor.accept({"INSERT"});
  if (!cursor.accept({"INTO"}) || !(has_strings(body) || (list != nullptr && has_strings(*list)))) {
    return;
  }
  const auto all = columns_of_table(session, sql::table_name(cursor.dotted_name("a table")));
  std::vector<const VisibleColumn*> columns;
  if (cursor.peek().is_parentheses() && !sql::is_subquery(cursor.peek())) {
    for (const auto name : sql::split(cursor.take()[0].children)) {
      columns.push_back(find_column(all, name));
    }
  } else {
    for (const auto& column : all) columns.push_back(&column);
  }
  if (cursor.done() && list != nullptr) read_row(*list, columns);
  if (!cursor.accept({"VALUES"})) return;
  for (size_t i = body.size() - cursor.rest().size(); i < body.size(); ++i) {
    read_row(body[i].children, columns);
  }
}

void resolve_update(pg::Connection& session, Span target, Nodes& list) {
  if (!has_strings(list) && sql::split(list, ".").size() < 2) return;
  const auto columns = columns_of_sources(session, target, {});
  std::vector<Nodes> items;
  for (auto written : sql::split(list)) {
    // To PostgreSQL, t.a would be a part of the column t.
    while (written.size() > 2 && written[1].is(".") &&
           find_column(columns, written.first(1)) == nullptr &&
           std::any_of(target.begin(), target.end(),
                       [&](const Node& node) { return same_word(node.text, written[0].text); })) {
      written = written.subspan(2);
    }
    auto& item = items.emplace_back(written.begin(), written.end());
    if (item.size() == 3) {
      read_for(find_column(columns, written.first(1)), item, Span(item).last(1));
    }
  }
  list = sql::with_commas(items);
}

}  // namespace

const VisibleColumn* find_column(const VisibleColumns& columns, Span dotted_name) {
  if (dotted_name.empty()) return nullptr;
  const size_t size = dotted_name.size();
  const auto found = std::find_if(columns.begin(), columns.end(), [&](const VisibleColumn& column) {
    return same_word(column.name, dotted_name.back().text) &&
           (size < 3 || same_word(column.table, dotted_name[size - 3].text));
  });
  return found == columns.end() ? nullptr : &*found;
}

VisibleColumns columns_of_sources(pg::Connection& session, Span sources,
                                  const QueryResults& results) {
  VisibleColumns columns;
  for (sql::Cursor cursor(sources); !cursor.done();) {
    cursor.accept_any({"INTO", "ONLY", "LATERAL"});
    const auto more = take_source(session, cursor, results);
    columns.insert(columns.end(), more.begin(), more.end());
    while (!cursor.done() && !cursor.accept({","}) && !cursor.accept_any({"JOIN", "USING"})) {
      cursor.take();
    }
  }
  return columns;
}

VisibleColumns columns_of_list(Span list, const VisibleColumns& sources,
                               const sql::Operands& operands) {
  VisibleColumns columns;
  for (const auto entry : sql::split(list)) {
    if (entry.empty()) continue;
    if (entry.back().is("*")) {
      std::copy_if(sources.begin(), sources.end(), std::back_inserter(columns),
                   [&](const VisibleColumn& column) {
                     return entry.size() < 3 ||
                            same_word(column.table, entry[entry.size() - 3].text);
                   });
      continue;
    }
    const auto item = sql::read_item(entry);
    auto value = item.value;
    while (value.size() == 1 && !value[0].children.empty() && !sql::is_subquery(value[0])) {
      value = value[0].children;
    }
    const bool is_column = sql::start_of_last_value(value) == 0 && value.back().is_name();
    const auto name = is_column ? value.back().text : "";
    columns.push_back(
        {"", item.alias != nullptr ? item.alias->text : name, operands.format_of(item.value)});
  }
  return columns;
}

void rename_columns(VisibleColumns& columns, const Node& list) {
  const auto names = sql::split(list.children);
  for (size_t i = 0; i < std::min(names.size(), columns.size()); ++i) {
    if (!names[i].empty()) columns[i].name = names[i][0].text;
  }
}

void resolve_assignments(pg::Connection& session, std::span<sql::Clause> clauses) {
  for (size_t i = 0; i < clauses.size(); ++i) {
    auto* next = i + 1 < clauses.size() ? &clauses[i + 1] : nullptr;
    const auto next_name = next != nullptr ? next->name : "";
    if (is_one_of(clauses[i].name, {"", "INSERT"})) {
      resolve_insert(session, clauses[i].body, next_name == "SELECT" ? &next->body : nullptr);
    } else if (clauses[i].name == "UPDATE" && next_name == "SET") {
      resolve_update(session, clauses[i].body, next->body);
    }
  }
}

}  // namespace convoy::catalog
