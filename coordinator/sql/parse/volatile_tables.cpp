#include "coordinator/sql/parse/volatile_tables.h"

namespace convoy::sql {
namespace {

std::optional<std::string> volatile_table_made_by(const Statement& statement) {
  if (const auto* table = statement.as<CreateTable>();
      table != nullptr && table->life == CreateTable::Life::Volatile) {
    return lower(table->name.name);
  }
  Cursor cursor(statement.tokens);
  if (statement.kind != Statement::Kind::Postgres || !cursor.accept({"CREATE"})) {
    return std::nullopt;
  }
  cursor.accept_any({"LOCAL", "GLOBAL"});
  if (!cursor.accept_any({"TEMP", "TEMPORARY"}) || !cursor.accept_any({"TABLE", "VIEW"})) {
    return std::nullopt;
  }
  cursor.accept({"IF", "NOT", "EXISTS"});
  return lower(cursor.dotted_name("a table").back().text);
}

std::optional<TableName> table_changed_by(const Statement& statement) {
  if (const auto* change = statement.as<Change>()) return change->target.name;
  if (const auto* merge = statement.as<Merge>()) return merge->target.name;
  if (const auto* table = statement.as<AlterTable>()) return table->name;
  if (statement.kind != Statement::Kind::Postgres) return std::nullopt;
  Cursor cursor(statement.tokens);
  if (cursor.accept({"CREATE", "INDEX"}) || cursor.accept({"CREATE", "UNIQUE", "INDEX"})) {
    while (!cursor.done() && !cursor.accept({"ON"})) cursor.take();
  } else if (!cursor.accept({"INSERT", "INTO"}) && !cursor.accept({"UPDATE"}) &&
             !cursor.accept({"DELETE", "FROM"}) && !cursor.accept({"ALTER", "TABLE"})) {
    return std::nullopt;
  }
  return table_name(cursor.dotted_name("a table"));
}

std::optional<std::string> find_name(Span tokens, const VolatileTables& tables) {
  for (const auto& token : tokens) {
    if (token.is_name() && tables.contains(lower(token.text))) return token.text;
    if (auto inner = find_name(token.children, tables)) return inner;
  }
  return std::nullopt;
}

}  // namespace

void note_volatile_table(const Statement& statement, VolatileTables& tables) {
  if (const auto name = volatile_table_made_by(statement)) tables.insert(*name);
}

void note_session_rows(const Statement& statement, const VolatileTables& global_tables,
                       VolatileTables& tables) {
  if (statement.kind == Statement::Kind::Exec) {
    tables.insert(global_tables.begin(), global_tables.end());
  }
  if (statement.tokens[0].is_any({"CREATE", "ALTER"})) return;
  const auto table = table_changed_by(statement);
  if (!table || !global_tables.contains(lower(table->name))) return;
  tables.insert({lower(table->name), lower(table->describe())});
}

bool is_setting(const Statement& statement) {
  const Cursor cursor(statement.tokens);
  return statement.kind == Statement::Kind::UseDatabase ||
         (cursor.peek().is("SET") && !cursor.peek(1).is_any({"CONSTRAINTS", "LOCAL"}));
}

bool is_confined_to_session(const Statement& statement, const VolatileTables& tables) {
  if (is_setting(statement) || volatile_table_made_by(statement) ||
      statement.tokens[0].is("ANALYZE")) {
    return true;
  }
  const auto table = table_changed_by(statement);
  return table && tables.contains(lower(table->describe()));
}

std::optional<std::string> find_mention(const Statement& statement, const VolatileTables& tables) {
  if (statement.kind == Statement::Kind::Exec && !tables.empty()) return *tables.begin();
  return find_name(statement.tokens, tables);
}

}  // namespace convoy::sql
