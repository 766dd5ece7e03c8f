#include "coordinator/plan/changes/dml_statement.h"

#include <algorithm>

#include "coordinator/sql/expressions.h"
#include "coordinator/sql/statement.h"

namespace convoy::plan {
namespace {

using sql::Cursor;
using sql::Node;
using sql::Nodes;
using sql::Span;

Nodes copy_of(Span nodes) { return {nodes.begin(), nodes.end()}; }
Nodes rewritten(Span nodes) { return sql::rewrite_expressions(nodes, sql::Dialect::Teradata); }

bool has_any(Span nodes, std::initializer_list<std::string_view> words) {
  return std::any_of(nodes.begin(), nodes.end(),
                     [&](const Node& node) { return node.is_any(words); });
}

// Takes what comes before the first of `words` that starts a clause.
Span take_clause(Cursor& cursor, std::initializer_list<std::string_view> words) {
  const auto nodes = cursor.rest();
  size_t size = 0;
  for (int open_cases = 0; size < nodes.size(); ++size) {
    open_cases += (nodes[size].is("CASE") ? 1 : 0) - (nodes[size].is("END") ? 1 : 0);
    const bool is_operator =
        size > 0 && (nodes[size - 1].is("DISTINCT") || nodes[size - 1].is("."));
    if (open_cases == 0 && nodes[size].is_any(words) && !is_operator) break;
  }
  return cursor.take(size);
}

std::string take_alias(Cursor& cursor) {
  cursor.accept({"AS"});
  const bool is_alias =
      cursor.peek().is_name() && !cursor.peek().is_any({"SET", "USING", "WHERE", "ON"});
  return is_alias ? lower(cursor.take()[0].text) : "";
}

// False if an item sets anything but one whole column.
bool read_set_list(Span list, sql::Insert& assigned) {
  for (const auto item : sql::split(list)) {
    Cursor cursor(item);
    if (!cursor.peek().is_name()) return false;
    assigned.columns.push_back(cursor.dotted_name("a column").back());
    if (!cursor.accept({"="}) || cursor.done()) return false;
    assigned.values.push_back(copy_of(cursor.rest()));
  }
  return !list.empty();
}

bool read_insert_query(Cursor cursor, DmlStatement& statement) {
  const auto& list = cursor.peek().children;
  if (!list.empty() && !list[0].is_any({"SELECT", "WITH"}) && cursor.rest().size() > 1) {
    for (const auto column : sql::split(cursor.parentheses("the columns"))) {
      if (column.size() != 1) return false;
      statement.assigned.columns.push_back(column[0]);
    }
  }
  statement.query = copy_of(cursor.rest());
  return !cursor.done() && !cursor.peek().is_any({"AS", "OVERRIDING", "DEFAULT"}) &&
         !has_any(cursor.rest(), {"CONFLICT", "RETURNING"});
}

bool read_update_or_delete(Cursor cursor, DmlStatement& statement) {
  if (has_any(cursor.rest(), {"RETURNING"})) return false;
  statement.alias = take_alias(cursor);
  if (statement.verb == Verb::Update &&
      (!cursor.accept({"SET"}) ||
       !read_set_list(take_clause(cursor, {"FROM", "WHERE"}), statement.assigned))) {
    return false;
  }
  if (cursor.accept_any({"FROM", "USING"})) {
    statement.sources = copy_of(take_clause(cursor, {"WHERE"}));
  }
  if (cursor.accept({"WHERE"})) {
    if (cursor.done()) throw cursor.expected("a condition");
    statement.condition = copy_of(cursor.take_rest());
  }
  return cursor.done() && !sql::has_fields(statement.sources);
}

DmlStatement read_single(Span written) {
  const size_t at = written[0].byte_offset;
  if (auto insert = sql::read_insert(Cursor(written))) {
    return {.table = sql::table_name(insert->table), .assigned = *insert, .byte_offset = at};
  }
  const auto translated = sql::translate_with_fields(written);
  if (translated.size() != 1) throw sql::Error(at, "this statement cannot be applied to each row");
  const auto& nodes = translated[0].nodes;
  Cursor cursor(nodes);
  const bool is_merge = cursor.accept({"MERGE"});
  auto verb = Verb::Update;
  if (cursor.accept({"INSERT"})) verb = Verb::Insert;
  if (cursor.accept({"DELETE"})) verb = Verb::Delete;
  cursor.accept_any({"UPDATE", "INTO", "FROM"});
  const bool only = cursor.accept({"ONLY"});
  const DmlStatement bare{.verb = verb,
                          .table = sql::table_name(cursor.dotted_name("the table's name")),
                          .byte_offset = at};
  auto statement = bare;
  if (is_merge || only ||
      !(verb == Verb::Insert ? read_insert_query : read_update_or_delete)(cursor, statement)) {
    statement = bare;
    statement.whole = nodes;
  }
  return statement;
}

// The source of a MERGE, if it is one row of values.
std::optional<sql::Insert> take_row(Cursor& cursor, std::string& alias) {
  if (!cursor.accept({"VALUES"}) && !cursor.peek().is_parentheses()) return std::nullopt;
  Cursor items(cursor.parentheses("values"));
  const bool selects = items.accept_any({"SELECT", "SEL"});
  if (items.accept({"VALUES"})) {
    if (items.rest().size() != 1) return std::nullopt;
    items = Cursor(items.peek().children);
  }
  if (has_any(items.rest(), {"FROM", "WHERE", "UNION", "WITH"})) return std::nullopt;
  sql::Insert row;
  for (auto item : sql::split(items.rest())) {
    if (item.empty()) return std::nullopt;
    row.columns.push_back(item.back());
    if (selects && item.size() > 1 && item.back().is_name() && !item.back().is("END") &&
        item.last(2)[0].kind != Node::Kind::Symbol) {
      item = item.first(item.size() - (item.last(2)[0].is("AS") ? 2 : 1));
    }
    row.values.push_back(rewritten(item));
  }
  alias = take_alias(cursor);
  if (!cursor.peek().is_parentheses()) return row;
  const auto names = sql::split(cursor.parentheses("the columns"));
  for (size_t i = 0; i < names.size(); ++i) {
    if (names.size() != row.columns.size() || names[i].size() != 1) return std::nullopt;
    row.columns[i] = names[i][0];
  }
  return row;
}

// An INSERT that runs only if no row meets `condition`, as one of a query.
void make_conditional(DmlStatement& insert, Span target, Span condition) {
  Nodes list;
  for (const auto& value : std::exchange(insert.assigned.values, {})) {
    sql::append(list, sql::compose(list.empty() ? "$1" : ", $1", {value}, insert.byte_offset));
  }
  insert.query = sql::compose("SELECT $1 WHERE NOT EXISTS (SELECT FROM $2 WHERE $3)",
                              {list, target, rewritten(condition)}, insert.byte_offset);
}

// A MERGE of one row is an upsert, which can be applied set-wise and on a server with no MERGE.
// Empty for any other.
std::vector<DmlStatement> read_merge(Span written) {
  const size_t at = written[0].byte_offset;
  Cursor cursor(written.subspan(1));
  cursor.accept({"INTO"});
  const auto target = take_clause(cursor, {"USING"});
  const auto table = Cursor(target).dotted_name("the table's name");
  cursor.expect("USING");
  std::string alias;
  const auto row = take_row(cursor, alias);
  if (!row || !cursor.accept({"ON"})) return {};
  const auto condition = take_clause(cursor, {"WHEN"});
  std::optional<DmlStatement> matched;
  std::optional<DmlStatement> missing;
  while (!cursor.done()) {
    const bool is_matched = !matched && cursor.accept({"WHEN", "MATCHED", "THEN"});
    if (!is_matched && (missing || !cursor.accept({"WHEN", "NOT", "MATCHED", "THEN"}))) return {};
    Cursor action(take_clause(cursor, {"WHEN"}));
    if (is_matched && action.accept_any({"UPDATE", "UPD"})) {
      matched =
          read_single(sql::compose("UPD $1 $2 WHERE $3", {target, action.rest(), condition}, at));
    } else if (is_matched && action.accept_any({"DELETE", "DEL"}) && action.done()) {
      matched = read_single(sql::compose("DEL FROM $1 WHERE $2", {target, condition}, at));
    } else if (!is_matched && action.accept_any({"INSERT", "INS"})) {
      missing = read_single(sql::compose("INS $1 $2", {table, action.rest()}, at));
    } else {
      return {};
    }
  }
  if (missing && missing->assigned.values.empty()) return {};
  if (missing && matched) matched->inserts_if_missing = true;
  if (missing && !matched) make_conditional(*missing, target, condition);
  std::vector<DmlStatement> statements;
  for (const auto& part : {matched, missing}) {
    if (!part) continue;
    if (!part->whole.empty()) return {};
    statements.push_back(*part);
    statements.back().row_alias = alias;
    statements.back().row = *row;
  }
  return statements;
}

}  // namespace

std::vector<DmlStatement> read_dml_statement(Span written) {
  const std::initializer_list<std::string_view> verbs{"INSERT", "INS", "UPDATE", "UPD",
                                                      "DELETE", "DEL", "MERGE"};
  Cursor cursor(written);
  if (cursor.peek().is_any({"LOCKING", "LOCK"})) take_clause(cursor, verbs);
  const auto& first = cursor.peek();
  if (!first.is_any(verbs)) {
    throw sql::Error(written[0].byte_offset, "this statement cannot be applied to each row",
                     "write INSERT, UPDATE or DELETE; Stream also takes MERGE and EXEC");
  }
  if (first.is("MERGE")) {
    if (auto parts = read_merge(cursor.rest()); !parts.empty()) return parts;
  }
  const bool is_update = first.is_any({"UPDATE", "UPD"});
  std::vector statements{
      read_single(is_update ? take_clause(cursor, {"ELSE"}) : cursor.take_rest())};
  if (!cursor.accept({"ELSE"})) return statements;
  if (!cursor.peek().is_any({"INSERT", "INS"})) throw cursor.expected("INSERT");
  statements[0].inserts_if_missing = true;
  statements.push_back(read_single(cursor.rest()));
  return statements;
}

}  // namespace convoy::plan
