#include "coordinator/plan/bind_load.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/ledger.h"
#include "coordinator/plan/bind_values.h"

namespace convoy::plan {
namespace {

struct Assignment {
  const catalog::Column* column;
  sql::Nodes value;
};

// Sizes are left to the target, so that a value that is too long is a reject like any other,
// unless the script asks for such values to be cut.
std::vector<SchemaField> fields_of(const catalog::Table& table, Tolerance long_fields) {
  std::vector<SchemaField> fields;
  for (const auto* column : table.insertable_columns()) {
    const bool cut = long_fields != Tolerance::Refuse && column->type.kind == TypeKind::Text &&
                     column->type.modifier >= 0;
    fields.push_back(
        {column->name, cut ? static_cast<uint64_t>(column->type.modifier - 4) : unlimited});
  }
  return fields;
}

std::vector<SchemaField> fields_of_query(pg::Connection& session, const script::Text& query) {
  auto statements = within(query, [&] { return sql::translate(query.value); });
  if (statements.size() != 1) {
    throw script::error_at(query.location(), "a schema needs exactly one SELECT");
  }
  catalog::resolve_names(session, statements[0].nodes);
  std::vector<SchemaField> fields;
  for (auto& name : session.describe(sql::print(statements[0].nodes), {}).column_names) {
    fields.push_back({std::move(name)});
  }
  return fields;
}

ReaderPlan complete_reader(pg::Connection& session, const Load& load,
                           const catalog::Table& target) {
  if (!load.source) {
    // Nothing is read, but the INSERT must bind as it did when the rows were staged.
    ReaderPlan reader{.fields = load.insert.values.empty() ? fields_of(target, Tolerance::Refuse)
                                                           : std::vector<SchemaField>()};
    for (const auto& value : load.insert.values) {
      for (const auto* field : fields_in(value)) reader.fields.push_back({field->text});
    }
    return reader;
  }
  auto reader = load.source->reader;
  const auto& schema = load.source->schema;
  if (schema.kind == script::Schema::Kind::Query) {
    reader.fields = fields_of_query(session, schema.text);
  } else if (schema.kind == script::Schema::Kind::Table) {
    reader.fields = fields_of(
        catalog::require_table(
            session, within(schema.text, [&] { return sql::parse_table_name(schema.text.value); })),
        reader.long_fields);
  } else if (reader.fields.empty()) {
    reader.fields = fields_of(target, reader.long_fields);
  }
  return reader;
}

// Each column takes the field of its name. The input may lack columns or have more fields, but not
// both, which is more likely a misspelling.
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

std::optional<size_t> place_of(const Target& target, const std::string& name) {
  const auto found = std::find_if(target.columns.begin(), target.columns.end(),
                                  [&](const auto& column) { return column.name == name; });
  return found == target.columns.end() ? std::nullopt
                                       : std::optional<size_t>(found - target.columns.begin());
}

// A key that identical rows are sure to collide on lets them be noticed on the direct path.
bool guard_by_key(const catalog::Table& table, TargetPlan& plan) {
  for (const auto& key : table.keys) {
    if (!std::all_of(key.begin(), key.end(),
                     [&](const auto& name) { return place_of(plan.target, name).has_value(); })) {
      continue;
    }
    for (const auto& name : key) {
      if (!table.find(name)->not_null) {
        plan.slots[place_of(plan.target, name).value_or(0)].on_null = OnNull::Restage;
      }
    }
    return true;
  }
  return false;
}

void choose_path(const catalog::Table& table, const Load& load, TargetPlan& plan) {
  auto& target = plan.target;
  bool rows_vary = false;
  for (const auto* column : table.insertable_columns()) {
    if (place_of(target, column->name)) continue;
    rows_vary |= column->varies;
    if (!column->varies) {
      target.defaulted.push_back({column->name, column->type, column->default_sql});
    }
  }
  const bool is_view = table.kind == 'v';
  target.self_references = table.self_references;
  target.keyed = table.has_key || is_view;
  target.filters_rows = table.has_before_trigger || table.has_rules || is_view;
  // Inserter names the server's own reason for its first conflict, so it looks for them one by one.
  target.skips_conflicts = !load.is_inserter && table.has_key && !table.has_deferrable_key &&
                           !target.filters_rows && !table.has_row_security;
  // A trigger may make identical input into different rows; those that still collide are counted
  // then.
  const bool load_drops = table.has_primary_index || (table.has_key && !target.filters_rows);
  target.drops_identical = !rows_vary && (table.is_set || (!load.is_inserter && load_drops));

  const bool copy_serves =
      !is_view && !table.has_rules && !table.has_row_security && table.self_references.empty();
  const bool direct = copy_serves && !target.computed && !load.pauses && load.source &&
                      (!target.drops_identical || guard_by_key(table, plan));
  plan.path = direct ? Path::Direct : Path::Staged;

  for (const auto& column : target.columns) {
    if (target.filters_rows || !table.find(column.name)->not_null) continue;
    for (size_t i = 0; i < plan.slots.size(); ++i) {
      if (column.sql == pg::slot_column(i)) plan.slots[i].on_null = OnNull::Reject;
    }
  }
}

void check_privileges(pg::Connection& session, const catalog::Table& table, bool reads_target) {
  if (table.may_insert && (table.may_select || !reads_target)) return;
  const auto role = session.run("SELECT quote_ident(current_user)").front().text(0);
  const auto* privilege = table.may_insert ? "SELECT" : "INSERT";
  throw pg::Error({"42501",
                   fmt::format("permission denied: role {} lacks the {} privilege on {}", role,
                               privilege, table.name),
                   fmt::format("GRANT {} ON {} TO {}", privilege, table.sql(), role)});
}

}  // namespace

BoundLoad bind_load(pg::Connection& session, const Load& load) {
  BoundLoad bound{catalog::require_table(session, load.table)};
  const auto& table = bound.table;
  if (std::string_view("rpvf").find(table.kind) == std::string_view::npos) {
    throw Failure(table.name + " is neither a table nor a view");
  }
  check_privileges(session, table, !load.is_inserter || table.is_set);

  auto& plan = bound.plan;
  plan.reader = complete_reader(session, load, table);
  plan.target.table = table.sql();
  plan.limits = load.limits;
  plan.session_is_utc =
      is_one_of(session.run("SHOW timezone").front().text(0), {"UTC", "Etc/UTC", "GMT", "Etc/GMT"});
  const Fields fields(plan.reader.fields,
                      load.source ? load.source->selected : std::vector<Selected>());
  within(
      load.statement,
      [&] {
        ValueBinder binder(session, fields, load.uses_column_formats, plan);
        for (const auto& [column, value] : load.insert.values.empty()
                                               ? generate_assignments(table, fields)
                                               : written_assignments(table, load.insert)) {
          binder.bind(*column, column->is_uppercase ? sql::compose("upper(CAST(($1) AS text))",
                                                                   {value}, value[0].byte_offset)
                                                    : value);
        }
        if (plan.target.columns.empty()) throw sql::Error(0, "the INSERT gives no column a value");
      },
      ExitCode::Failed);
  choose_path(table, load, plan);
  return bound;
}

}  // namespace convoy::plan
