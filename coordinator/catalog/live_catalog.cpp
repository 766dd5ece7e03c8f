#include "coordinator/catalog/live_catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/convert/format_phrase.h"
#include "common/pg/index_shapes.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/mark_text.h"
#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/marks.h"

namespace convoy::catalog {
namespace {

std::string format_of(const Column& column, const Type& type, const std::string& display_format) {
  if (column.type.name.starts_with("interval day to")) return std::string(interval_format);
  if (column.format == period_format && !type.is(Type::Kind::Period)) return {};
  return column.format.empty() ? display_format : column.format;
}

}  // namespace

const std::optional<Relation>& LiveCatalog::relation_named(const sql::TableName& name) {
  const std::pair key(name.schema, name.name);
  if (const auto known = relations_.find(key); known != relations_.end()) return known->second;
  if (missing_schema_ == MissingSchema::Create && !name.schema.empty() &&
      !sql::is_dictionary_schema(name.schema)) {
    create_missing_schema(*session_, name.schema);
  }
  return relations_.emplace(key, find_relation(*session_, name)).first->second;
}

const Table* LiveCatalog::find_description(const sql::TableName& name) {
  const auto& relation = relation_named(name);
  return relation ? &entry_of(*relation).description : nullptr;
}

std::shared_ptr<const sql::Table> LiveCatalog::find_table(const sql::TableName& name, Use use) {
  const auto& relation = relation_named(name);
  if (!relation) return nullptr;
  const auto& table = entry_of(*relation).table;
  if (!table->is_global_temporary || use == Use::Definition || !makes_instances_) return table;
  if (!instances_.contains(relation->oid)) {
    instances_.emplace(relation->oid, instance_of(*session_, *relation));
  }
  const auto& instance = entry_of(instances_.at(relation->oid)).table;
  instance->is_global_temporary = true;
  return instance;
}

const LiveCatalog::Entry& LiveCatalog::entry_of(const Relation& relation) {
  if (const auto known = entries_.find(relation.oid); known != entries_.end()) return known->second;
  Entry entry{describe_table(*session_, relation), std::make_shared<sql::Table>()};
  auto& description = entry.description;
  apply_settings(description, settings_);
  *entry.table = {.schema = relation.schema,
                  .name = relation.name,
                  .is_view = relation.kind == 'v',
                  .is_set = description.is_set,
                  .has_primary_index = description.has_primary_index,
                  .is_global_temporary = is_global_temporary(*session_, relation),
                  .keys = description.keys,
                  .null_safe_keys = description.null_safe_keys};
  add_columns(entry);
  // A view is entered before its origins are, in case it is one of them.
  auto& kept = entries_.emplace(relation.oid, std::move(entry)).first->second;
  relation.kind == 'v' ? inherit_from_origins(kept) : add_indexes(kept);
  return kept;
}

const LiveCatalog::Entry* LiveCatalog::find_entry(uint32_t oid) {
  if (oid == 0) return nullptr;
  if (const auto known = entries_.find(oid); known != entries_.end()) return &known->second;
  const auto found = session_->run(
      "SELECT nspname, relname, relkind FROM pg_class c "
      "JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1",
      {oid});
  if (found.empty()) return nullptr;
  const auto& row = found.front();
  return &entry_of({oid, row.text(0), row.text(1), row.text(2)[0]});
}

void LiveCatalog::add_columns(Entry& entry) {
  const auto rows = session_->run(
      fmt::format(R"(
      SELECT attname, attnum, attidentity <> '', {},
        EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND conkey = ARRAY[attnum] AND starts_with(conname, $3)),
        EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND conkey = ARRAY[attnum] AND starts_with(conname, $4)),
        {}
      FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                  column_mark_text("$2"), column_mark_text("$5")),
      {entry.description.oid, std::string(sql::display_mark), std::string(sql::byteint_mark),
       std::string(sql::number_mark), std::string(sql::title_mark)});
  for (const auto& row : rows) {
    const auto* column = entry.description.find(row.text(0));
    if (column == nullptr) continue;
    auto type = row.flag(4) && column->type.kind == TypeKind::Int2 ? Type::integer(3)
                                                                   : Type::of(column->type);
    type.format = format_of(*column, type, row.text(3));
    type.has_floating_point = row.flag(5);
    type.is_uppercase = column->is_uppercase;
    type.has_default_collation = type.is_text() && column->collation.empty();
    entry.column_numbers.push_back(row.integer(1));
    entry.table->columns.push_back(
        {.name = column->name,
         .type = std::move(type),
         .not_null = column->not_null,
         .is_generated = column->generated,
         .is_identity = row.flag(2),
         .varies = column->varies,
         .default_sql = column->default_sql,
         .title = row.is_null(6) ? std::nullopt : std::optional(row.text(6))});
  }
}

void LiveCatalog::add_indexes(Entry& entry) {
  auto& table = *entry.table;
  for (auto& column : table.columns) column.lacks_index = true;
  for (const auto& index : pg::describe_indexes(*session_, entry.description.oid)) {
    sql::Table::Key columns;
    for (const auto& part : index.parts) columns.push_back(part.column);
    for (auto& column : table.columns) {
      const bool is_part = std::ranges::count(columns, column.name) > 0;
      column.is_in_key |= index.is_unique && is_part;
      column.lacks_index &= !is_part;
    }
    if (!index.is_own || index.is_partial || !index.has_known_parts()) continue;
    const bool is_plain = std::ranges::all_of(
        index.parts, [](const pg::IndexPart& part) { return part.equality == Equality::Exact; });
    if (is_plain && index.is_key() && !index.is_deferrable) table.plain_keys.push_back(columns);
    table.indexes.push_back(std::move(columns));
  }
}

// The server tells which column of a table or view each column of a query shows as it stands.
void LiveCatalog::inherit_from_origins(Entry& view) {
  const auto facts = session_->run(R"(
      SELECT pg_get_viewdef($1::oid), pg_relation_is_updatable($1::oid, false) <> 0 AND
        NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1 AND tgtype & 64 <> 0))",
                                   {view.description.oid});
  pg::Description query;
  try {
    query = describe_safely(facts.front().text(0));
  } catch (const pg::Error& error) {
    // A role may read a view without any right to the schemas of its tables.
    if (error.fault_kind() != FaultKind::Fatal) throw;
  }
  const bool is_updatable = facts.front().flag(1) && !view.description.has_rules;
  auto& columns = view.table->columns;
  for (size_t i = 0; i < std::min(columns.size(), query.origin_tables.size()); ++i) {
    const auto* origin = find_entry(query.origin_tables[i]);
    if (origin == nullptr || origin == &view) continue;
    const auto& numbers = origin->column_numbers;
    const auto number = std::ranges::find(numbers, query.origin_columns[i]);
    if (number == numbers.end()) continue;
    const auto& table = origin->table;
    const auto& shown = table->columns[number - numbers.begin()];
    auto& column = columns[i];
    column.type = shown.type;
    column.is_identity = shown.is_identity;
    if (column.name == shown.name) column.title = shown.title;
    if (!is_updatable) continue;
    view.table->base = table->is_view ? table->base : table;
    column.base_name = table->is_view ? shown.base_name : shown.name;
    column.is_generated = shown.is_generated;
    column.not_null = shown.not_null;
    if (column.default_sql == "NULL") {
      column.default_sql = shown.default_sql;
      column.varies = shown.varies;
    }
  }
}

pg::Error::Fields LiveCatalog::missing_table(const sql::TableName& name) {
  try {
    require_table(*session_, name);
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    return error.fields;
  }
  return Catalog::missing_table(name);
}

std::optional<std::string> LiveCatalog::find_schema(const std::string& name) {
  return catalog::find_schema(*session_, name);
}

pg::Description LiveCatalog::describe_safely(const std::string& query) {
  if (session_->is_idle()) return session_->describe(query, {});
  session_->run("SAVEPOINT convoy_describe");
  try {
    auto description = session_->describe(query, {});
    session_->run("RELEASE convoy_describe");
    return description;
  } catch (const pg::Error& error) {
    if (error.fault_kind() == FaultKind::Fatal) {
      session_->run("ROLLBACK TO convoy_describe; RELEASE convoy_describe");
    }
    throw;
  }
}

Type LiveCatalog::type_of(uint32_t oid, int32_t modifier) {
  const std::pair key(oid, modifier);
  if (const auto known = types_.find(key); known != types_.end()) return known->second;
  auto type = describe_type(*session_, oid, modifier);
  if (!settings_.is_postgres) {
    type.equality = settings_.is_case_specific ? Equality::IgnoresBlanks : Equality::IgnoresCase;
  }
  return types_.emplace(key, Type::of(type)).first->second;
}

sql::Signature LiveCatalog::describe(const std::string& expression) {
  if (const auto known = signatures_.find(expression); known != signatures_.end()) {
    return known->second;
  }
  const auto found = describe_safely("SELECT " + expression);
  sql::Signature signature{type_of(found.columns.at(0), found.column_modifiers.at(0))};
  for (const uint32_t oid : found.parameters) signature.parameters.push_back(type_of(oid, -1));
  return signatures_.emplace(expression, std::move(signature)).first->second;
}

std::optional<std::vector<sql::Column>> LiveCatalog::describe_query(const std::string& query) {
  const auto found = describe_safely(query);
  std::vector<sql::Column> columns;
  for (size_t i = 0; i < found.columns.size(); ++i) {
    columns.push_back(
        {found.column_names[i], type_of(found.columns[i], found.column_modifiers[i])});
  }
  return columns;
}

sql::FunctionTraits LiveCatalog::find_function(const std::string& name) {
  if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
  const auto found = session_->run(
      "SELECT bool_or(provolatile = 'v'), bool_or(prokind = 'a') FROM pg_proc "
      "WHERE proname IN ($1::name, $2::name)",
      {name, lower(name)});
  return functions_[name] = {found.front().flag(0), found.front().flag(1)};
}

bool LiveCatalog::has_merge() {
  if (!has_merge_) {
    has_merge_ = session_->run("SHOW server_version_num").front().integer(0) >= 150000;
  }
  return *has_merge_;
}

sql::CaseMapping LiveCatalog::case_mapping() {
  if (case_mapping_) return *case_mapping_;
  const auto holds = [&](const char* query) { return session_->run(query).front().flag(0); };
  // A Turkish locale has another capital for i. Character 233 is e with an acute accent.
  return case_mapping_.emplace(
      !holds("SELECT getdatabaseencoding() = 'UTF8' AND upper('i') = 'I'") ? sql::CaseMapping::Other
      : holds("SELECT upper(chr(233)) = chr(233)")                         ? sql::CaseMapping::Ascii
                                                   : sql::CaseMapping::Unicode);
}

}  // namespace convoy::catalog
