#include "coordinator/sql/merge.h"

#include <algorithm>

#include "coordinator/sql/columns.h"
#include "coordinator/sql/expressions.h"
#include "coordinator/sql/insert.h"

namespace convoy::sql {
namespace {

// What follows THEN INSERT. Teradata may leave out VALUES, and put the table before each column.
Nodes take_merge_insert(Cursor& cursor, size_t at) {
  if (!cursor.peek().is_parentheses()) return compose("INSERT", {}, at);
  if (!cursor.peek(1).is("VALUES")) return compose("INSERT VALUES", {}, at);
  std::vector<Nodes> columns;
  for (const auto column : split(cursor.take()[0].children)) {
    columns.push_back(quote_names(column.size() == 3 ? column.last(1) : column));
  }
  return compose("INSERT ($1)", {with_commas(columns)}, at);
}

}  // namespace

Translation translate_merge(Cursor cursor, Dialect dialect) {
  const size_t start = cursor.peek().byte_offset;
  if (dialect == Dialect::Postgres || !cursor.accept({"MERGE"})) return std::nullopt;
  cursor.accept({"INTO"});
  auto out = compose("MERGE INTO $1", {cursor.dotted_name("the table's name")}, start);
  while (!cursor.done()) {
    const size_t at = cursor.peek().byte_offset;
    const bool is_action = out.back().is("THEN");
    if (cursor.accept({"USING", "VALUES"})) {
      append(out, compose("USING (VALUES $1)", {cursor.take()}, at));
    } else if (is_action && cursor.accept_any({"INSERT", "INS"})) {
      append(out, take_merge_insert(cursor, at));
    } else if (is_action && cursor.peek(1).is("SET") && cursor.accept({"UPD"})) {
      append(out, compose("UPDATE", {}, at));
    } else if (is_action &&
               (cursor.rest().size() == 1 || cursor.peek(2).is_any({"MATCHED", "NOT"})) &&
               cursor.accept({"DEL"})) {
      append(out, compose("DELETE", {}, at));
    } else {
      append(out, cursor.take());
    }
  }
  return {{{rewrite_expressions(out, dialect)}}};
}

Translation translate_upsert(Cursor cursor, Dialect /*dialect*/) {
  const auto nodes = cursor.take_rest();
  const auto word =
      std::adjacent_find(nodes.begin(), nodes.end(), [](const Node& a, const Node& b) {
        return a.is("ELSE") && b.is_any({"INSERT", "INS"});
      });
  if (word == nodes.end() || !nodes[0].is_any({"UPDATE", "UPD"})) return std::nullopt;
  const auto insert = read_insert(Cursor(Span(word + 1, nodes.end())));
  if (!insert || insert->values.empty()) {
    throw syntax_error(word->byte_offset, "SQL syntax: ELSE takes an INSERT of one row of values");
  }
  auto target = insert->table;
  if (!insert->columns.empty()) {
    std::vector<Nodes> columns;
    for (const auto& column : insert->columns) columns.push_back(quote_names({&column, 1}));
    append(target, compose("($1)", {with_commas(columns)}, word->byte_offset));
  }
  return {
      {{compose("WITH convoy_updated AS ($1 RETURNING 1) INSERT INTO $2 SELECT $3 "
                "WHERE NOT EXISTS (SELECT FROM convoy_updated)",
                {translate_with_fields(Span(nodes.begin(), word)).at(0).nodes, target,
                 with_commas(insert->values)},
                nodes[0].byte_offset)}}};
}

}  // namespace convoy::sql
