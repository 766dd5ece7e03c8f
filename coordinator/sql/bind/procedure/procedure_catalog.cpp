#include "coordinator/sql/bind/procedure/procedure_catalog.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy::sql {
namespace {

constexpr const char* temporary_schema = "pg_temp";

bool is_temporary(const Table& table) { return table.schema.starts_with(temporary_schema); }

bool has_same_shape(const Table& one, const Table& other) {
  return one.is_open || other.is_open ||
         (one.is_set == other.is_set &&
          std::ranges::equal(one.columns, other.columns, [](const Column& a, const Column& b) {
            return a.name == b.name && a.type.sql() == b.type.sql();
          }));
}

}  // namespace

bool ProcedureCatalog::define(Table table) {
  const Key key(lower(table.schema), lower(table.name));
  auto& known = tables_[key];
  auto before = known;
  if (!before) {
    before = find_beneath({is_temporary(table) ? "" : table.schema, table.name}, Use::Definition);
  }
  const bool is_reshaped = before && !has_same_shape(*before, table);
  if (!reshaped_.empty() && (is_reshaped || unsettled_.contains(key))) reshaped_.back().insert(key);
  if (!known || is_reshaped) ++version_;
  unsettled_.erase(key);
  known = std::make_shared<const Table>(std::move(table));
  return is_reshaped;
}

void ProcedureCatalog::leave_branch() {
  unsettled_.merge(reshaped_.back());
  reshaped_.pop_back();
}

std::shared_ptr<const Table> ProcedureCatalog::find_declared(const Key& key) const {
  const auto found = tables_.find(key);
  if (found == tables_.end()) return nullptr;
  if (!unsettled_.contains(key)) return found->second;
  throw unsupported(0,
                    fmt::format("the columns of {} depend on which statements have run before",
                                printable(key.second)),
                    "give each shape of the table a name of its own");
}

// A temporary schema's own name differs from session to session.
std::shared_ptr<const Table> ProcedureCatalog::find_beneath(const TableName& name, Use use) {
  auto found = beneath_->find_table(name, use);
  if (!found || !is_temporary(*found)) return found;
  if (found->is_global_temporary) {
    auto definition = beneath_->find_table(name, Use::Definition);
    global_tables[{definition->schema, definition->name}] = definition;
  }
  auto table = std::make_shared<Table>(*found);
  table->schema = temporary_schema;
  return table;
}

std::shared_ptr<const Table> ProcedureCatalog::find_table(const TableName& name, Use use) {
  const auto find_in = [&](const std::string& schema) {
    auto found = find_declared({lower(schema), lower(name.name)});
    return found ? found : find_beneath({schema, name.name}, use);
  };
  if (!name.schema.empty()) return find_in(name.schema);
  if (auto found = find_declared({temporary_schema, lower(name.name)})) return found;
  auto visible = find_beneath(name, Use::Definition);
  if (visible && is_temporary(*visible)) return visible;
  for (const auto& schema : search_path) {
    if (auto found = find_in(schema)) return found;
  }
  return search_path.empty() ? find_in("") : nullptr;
}

pg::Error::Fields ProcedureCatalog::missing_table(const TableName& name) {
  last_missing = name;
  return Catalog::missing_table(name);
}

std::optional<std::string> ProcedureCatalog::find_schema(const std::string& name) {
  return beneath_->find_schema(name);
}

Signature ProcedureCatalog::describe(const std::string& expression) {
  return beneath_->describe(expression);
}

std::optional<std::vector<Column>> ProcedureCatalog::describe_query(const std::string& query) {
  return beneath_->describe_query(query);
}

FunctionTraits ProcedureCatalog::find_function(const std::string& name) {
  return beneath_->find_function(name);
}

bool ProcedureCatalog::has_merge() { return beneath_->has_merge(); }

}  // namespace convoy::sql
