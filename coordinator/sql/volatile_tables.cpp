#include "coordinator/sql/volatile_tables.h"

namespace convoy::sql {
namespace {

// Leaves the cursor at the table's name.
bool take_volatile_creation(Cursor& cursor) {
  if (!cursor.accept({"CREATE"})) return false;
  cursor.accept_any({"LOCAL", "GLOBAL"});
  if (!cursor.accept_any({"TEMP", "TEMPORARY"}) || !cursor.accept_any({"TABLE", "VIEW"})) {
    return false;
  }
  cursor.accept({"IF", "NOT", "EXISTS"});
  return true;
}

std::optional<std::string> find_name(Span nodes, const VolatileTables& tables) {
  for (const auto& node : nodes) {
    if (node.is_name() && tables.contains(lower(node.text))) return node.text;
    if (auto inner = find_name(node.children, tables)) return inner;
  }
  return std::nullopt;
}

}  // namespace

void note_volatile_table(const Statement& statement, VolatileTables& tables) {
  if (Cursor cursor(statement.nodes); take_volatile_creation(cursor)) {
    tables.insert(lower(cursor.dotted_name("a table").back().text));
  }
}

bool is_setting(const Statement& statement) {
  return statement.kind == Statement::Kind::UseDatabase ||
         (statement.nodes[0].is("SET") && !statement.nodes[1].is_any({"CONSTRAINTS", "LOCAL"}));
}

bool is_confined_to_session(const Statement& statement, const VolatileTables& tables) {
  if (Cursor cursor(statement.nodes); is_setting(statement) || take_volatile_creation(cursor)) {
    return true;
  }
  Cursor cursor(statement.nodes);
  if (cursor.accept({"ANALYZE"})) return true;
  if (cursor.accept({"CREATE", "INDEX"}) || cursor.accept({"CREATE", "UNIQUE", "INDEX"})) {
    while (!cursor.done() && !cursor.accept({"ON"})) cursor.take();
  } else if (!cursor.accept({"INSERT", "INTO"}) && !cursor.accept({"UPDATE"}) &&
             !cursor.accept({"DELETE", "FROM"}) && !cursor.accept({"ALTER", "TABLE"})) {
    return false;
  }
  return tables.contains(lower(cursor.peek().text)) && !cursor.peek(1).is(".");
}

std::optional<std::string> find_mention(const Statement& statement, const VolatileTables& tables) {
  if (statement.kind == Statement::Kind::Exec && !tables.empty()) return *tables.begin();
  return find_name(statement.nodes, tables);
}

}  // namespace convoy::sql
