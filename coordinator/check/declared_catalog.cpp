#include "coordinator/check/declared_catalog.h"

#include <algorithm>

namespace convoy::check {
namespace {

bool has_same_columns(const sql::Table& left, const sql::Table& right) {
  return std::ranges::equal(left.columns, right.columns, [](const auto& one, const auto& other) {
    return one.name == other.name && one.type.kind == other.type.kind;
  });
}

}  // namespace

void DeclaredCatalog::enter(const std::string& database, const sql::Settings& settings) {
  database_ = database;
  for (const auto& key : std::exchange(volatile_tables_, {})) tables_.erase(key);
  if (session_ != nullptr) live_ = std::make_shared<catalog::LiveCatalog>(*session_, settings);
}

sql::TableName DeclaredCatalog::qualified(const sql::TableName& name) const {
  return {name.schema.empty() ? database_ : name.schema, name.name};
}

DeclaredCatalog::Key DeclaredCatalog::key_of(const sql::TableName& name) const {
  Key unqualified("pg_temp", lower(name.name));
  if (name.schema.empty() && volatile_tables_.contains(unqualified)) return unqualified;
  return {lower(qualified(name).schema), lower(name.name)};
}

sql::Compiled DeclaredCatalog::apply(const sql::Statement& statement) {
  if (statement.kind == sql::Statement::Kind::UseDatabase) database_ = statement.tokens[0].text;
  if (statement.kind == sql::Statement::Kind::Postgres) note_passed_through(statement.tokens);
  if (!statement.syntax || statement.as<sql::DropIndex>() != nullptr) return {};
  if (const auto* removal = statement.as<sql::Removal>()) {
    remove(*removal);
    return {};
  }
  auto compiled = sql::compile(*statement.syntax, {this, statement.settings});
  if (const auto* table = statement.as<sql::CreateTable>()) {
    auto key = key_of(table->name);
    if (table->life == sql::CreateTable::Life::Volatile) {
      key.first = "pg_temp";
      volatile_tables_.insert(key);
    }
    if (!compiled.commands.empty()) tables_[key] = compiled.table;
  } else if (const auto* view = statement.as<sql::CreateView>()) {
    tables_[key_of(view->name)] = compiled.table;
  } else if (const auto* altered = statement.as<sql::AlterTable>()) {
    tables_[key_of(altered->name)] = compiled.table;
    unsettled_tables_.insert(key_of(altered->name));
  }
  return compiled;
}

// A dropped table stays known, since the DROP may be meant for a later run.
void DeclaredCatalog::remove(const sql::Removal& removal) {
  if (removal.new_name.empty()) return;
  auto table = find_table(removal.name, Use::Definition);
  if (table) {
    auto renamed = *table;
    renamed.name = lower(removal.new_name);
    table = std::make_shared<const sql::Table>(std::move(renamed));
  }
  tables_[{key_of(removal.name).first, lower(removal.new_name)}] = std::move(table);
}

void DeclaredCatalog::note_passed_through(sql::Span statement) {
  sql::Cursor cursor(statement);
  if (!cursor.accept_any({"CREATE", "ALTER"})) return;
  while (cursor.accept_any({"OR", "REPLACE", "GLOBAL", "LOCAL", "TEMP", "TEMPORARY", "UNLOGGED",
                            "FOREIGN", "MATERIALIZED", "RECURSIVE"})) {
  }
  makes_routines_ |= cursor.peek().is_any(
      {"FUNCTION", "PROCEDURE", "AGGREGATE", "TYPE", "DOMAIN", "EXTENSION", "SEQUENCE"});
  if (!cursor.accept_any({"TABLE", "VIEW"})) return;
  while (cursor.accept_any({"IF", "NOT", "EXISTS", "ONLY"})) {
  }
  const auto name = sql::table_name(cursor.dotted_name("a name"));
  tables_[key_of(name)] = nullptr;
  if (cursor.accept({"RENAME", "TO"})) tables_[key_of({name.schema, cursor.peek().text})] = nullptr;
}

void DeclaredCatalog::add_tables_of(const DeclaredCatalog& script) {
  makes_routines_ |= script.makes_routines_;
  for (const auto& [key, table] : script.tables_) {
    if (script.volatile_tables_.contains(key)) continue;
    auto& known = tables_.emplace(key, table).first->second;
    if (!known || !table || script.unsettled_tables_.contains(key) ||
        !has_same_columns(*known, *table)) {
      known = nullptr;
    }
  }
}

std::shared_ptr<const sql::Table> DeclaredCatalog::find_table(const sql::TableName& name, Use use) {
  const auto known = tables_.find(key_of(name));
  if (known != tables_.end() && known->second) return known->second;
  if (known != tables_.end() || !live_) return Catalog::find_table(name, use);
  return live_->find_table(qualified(name), Use::Definition);
}

pg::Error::Fields DeclaredCatalog::missing_table(const sql::TableName& name) {
  return live_ && (qualified(name).schema.empty() || live_->find_schema(qualified(name).schema))
             ? live_->missing_table(qualified(name))
             : Catalog::missing_table(name);
}

// A schema that the database lacks may be made before the script runs.
std::optional<std::string> DeclaredCatalog::find_schema(const std::string& name) {
  const auto found = live_ ? live_->find_schema(name) : std::nullopt;
  return found ? found : Catalog::find_schema(name);
}

sql::Signature DeclaredCatalog::describe(const std::string& expression) {
  try {
    if (live_) return live_->describe(expression);
  } catch (const pg::Error& error) {
    if (!makes_routines_ || error.fault_kind() != FaultKind::Fatal) throw;
  }
  return Catalog::describe(expression);
}

std::optional<std::vector<sql::Column>> DeclaredCatalog::describe_query(const std::string& query) {
  try {
    if (live_) return live_->describe_query(query);
  } catch (const pg::Error& error) {
    // It may read tables that are only declared.
    if (error.fault_kind() != FaultKind::Fatal) throw;
  }
  return std::nullopt;
}

sql::FunctionTraits DeclaredCatalog::find_function(const std::string& name) {
  return live_ ? live_->find_function(name) : Catalog::find_function(name);
}

bool DeclaredCatalog::has_merge() { return live_ ? live_->has_merge() : Catalog::has_merge(); }

sql::CaseMapping DeclaredCatalog::case_mapping() {
  return live_ ? live_->case_mapping() : Catalog::case_mapping();
}

}  // namespace convoy::check
