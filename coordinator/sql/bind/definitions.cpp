#include "coordinator/sql/bind/definitions.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/table_definition.h"
#include "coordinator/sql/emit/postgres.h"
#include "coordinator/sql/marks.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using Life = CreateTable::Life;

void add(Compiled& compiled, std::vector<std::string> statements) {
  for (auto& sql : statements) compiled.commands.push_back({std::move(sql)});
}

Table named(const TableName& name, Catalog& catalog) {
  return {name.schema.empty() ? "" : catalog.find_schema(name.schema).value_or(lower(name.schema)),
          lower(name.name)};
}

// The columns of CREATE TABLE ... AS (query), with what its own list adds to them.
std::vector<std::string> add_query_columns(const CreateTable& written, Binder& binder,
                                           TableDefinition& table) {
  const auto columns = binder.query(*written.query).columns;
  const size_t at = written.query->at;
  if (!columns.empty() && !written.columns.empty() && written.columns.size() != columns.size()) {
    throw bind_error(at, "42601",
                     fmt::format("the query has {} columns, and {} are named", columns.size(),
                                 written.columns.size()));
  }
  std::vector<std::string> parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    auto column = written.columns.empty()
                      ? ColumnDefinition{{Token::Kind::Word, columns[i].name, at}}
                      : written.columns[i];
    if (column.name.text.empty()) {
      throw bind_error(at, "42601", fmt::format("column {} of the query needs a name", i + 1),
                       "give it one with AS");
    }
    auto type = columns[i].type;
    if (type.is(Kind::Null)) type = Type::integer();
    if (type.is_text() && binder.is_teradata()) {
      type.equality = std::max(type.equality, Equality::IgnoresBlanks);
    }
    if (!column.spec.format.empty()) type.format = column.spec.format;
    if (column.spec.type) type = binder.resolve(column.spec, at);
    parts.push_back(table.add_column(column, std::move(type)));
  }
  return parts;
}

// With no index clause, a key becomes the primary index, or else the first column does. A copy of a
// table has that table's.
void choose_kind(const CreateTable& written, const Settings& settings, Table& table) {
  const bool has_key = std::ranges::any_of(written.constraints, [](const Constraint& each) {
    return each.kind != Constraint::Kind::Check;
  });
  const bool is_default = !settings.is_postgres && (has_key || settings.has_default_index);
  table.has_primary_index =
      written.has_primary_index.value_or(written.model ? table.has_primary_index : is_default);
  table.is_set = written.is_set.value_or(table.has_primary_index &&
                                         (written.model ? table.is_set : !settings.is_ansi));
}

// The columns are named in a string, so that dropping one of them does not drop the mark.
std::string primary_index_condition(const CreateTable& written) {
  if (!written.primary_index) return "true";
  std::vector<std::string> names;
  for (const auto& column : written.primary_index->columns) names.push_back(lower(column.text));
  return fmt::format("true OR {} = ''", pg::quote_literal(pg::quote_names(names)));
}

}  // namespace

Compiled compile_table(const CreateTable& written, const Context& context) {
  Binder binder(context);
  auto& catalog = *context.catalog;
  const bool is_volatile = written.life == Life::Volatile;
  auto start = named({is_volatile ? "" : written.name.schema, written.name.name}, catalog);
  if (const auto there =
          written.may_exist ? catalog.find_table(written.name, Catalog::Use::Definition) : nullptr;
      there && !there->is_open) {
    return {{}, there};
  }
  std::vector<std::string> parts;
  if (written.model) {
    const auto model = binder.require_table(*written.model, 0);
    start = {start.schema, start.name,    model->columns,          model->is_open,
             false,        model->is_set, model->has_primary_index};
    parts.push_back(fmt::format("LIKE {} INCLUDING ALL{}", model->sql(),
                                written.has_primary_index ? " EXCLUDING INDEXES" : ""));
  }
  choose_kind(written, context.settings, start);
  TableDefinition table(binder, std::move(start));
  if (written.query) parts = add_query_columns(written, binder, table);
  for (size_t i = 0; !written.query && i < written.columns.size(); ++i) {
    const auto& column = written.columns[i];
    parts.push_back(table.add_column(column, binder.resolve(column.spec, column.name.byte_offset)));
  }
  if (written.query && parts.empty()) {
    auto open = table.table();
    open.is_open = true;
    table = TableDefinition(binder, std::move(open));
  }
  std::vector<std::string> marks;
  for (const auto& [mark, is_wanted] : {std::pair{set_mark, table.table().is_set},
                                        {primary_index_mark, table.table().has_primary_index},
                                        {delete_rows_mark, is_volatile && !written.keeps_rows}}) {
    // A copy of another table comes with that table's marks.
    if (written.model && mark == primary_index_mark && !written.has_primary_index) continue;
    if (written.model) marks.push_back(fmt::format("DROP CONSTRAINT IF EXISTS {}", mark));
    if (is_wanted) {
      (written.model ? marks : parts)
          .push_back(
              fmt::format("{}CONSTRAINT {} CHECK ({})", written.model ? "ADD " : "", mark,
                          mark == primary_index_mark ? primary_index_condition(written) : "true"));
    }
  }
  const auto name = table.table().sql();
  Compiled compiled;
  add(compiled,
      {fmt::format("CREATE {}TABLE {} ({}){}", is_volatile ? "TEMP " : "", name, join(parts),
                   is_volatile && !written.keeps_rows ? " ON COMMIT DELETE ROWS" : "")});
  if (!marks.empty()) add(compiled, {fmt::format("ALTER TABLE {} {}", name, join(marks))});
  for (const auto& constraint : written.constraints) {
    add(compiled, table.add_constraint(constraint));
  }
  if (written.primary_index && written.primary_index->is_unique) {
    add(compiled, table.add_index({true, "", written.primary_index->columns}));
  } else if (written.primary_index) {
    for (const auto& column : written.primary_index->columns) table.require_column(column);
  }
  for (const auto& index : written.indexes) add(compiled, table.add_index(index));
  compiled.table = std::make_shared<const Table>(table.table());
  return compiled;
}

Compiled compile_alteration(const AlterTable& written, const Context& context) {
  Binder binder(context);
  TableDefinition table(binder, *binder.require_table(written.name, 0, Catalog::Use::Definition));
  const auto start = "ALTER TABLE " + table.table().sql() + ' ';
  const auto name_of = [&](const Token& column) {
    return table.table().is_open ? lower(column.text) : table.require_column(column).name;
  };
  std::vector<std::string> actions;
  for (const auto& column : written.dropped_columns) {
    actions.push_back("DROP " + pg::quote_name(name_of(column)));
  }
  for (const auto& column : written.columns) {
    if (column.spec.type && table.table().find(column.name.text) == nullptr) {
      actions.push_back(
          "ADD " + table.add_column(column, binder.resolve(column.spec, column.name.byte_offset)));
    } else {
      for (auto& action : table.change_column(column)) actions.push_back(std::move(action));
    }
  }
  Compiled compiled;
  if (!actions.empty()) add(compiled, {start + join(actions)});
  for (const auto& constraint : written.constraints) {
    add(compiled, table.add_constraint(constraint));
  }
  for (const auto& index : written.indexes) add(compiled, table.add_index(index));
  auto after = table.table();
  for (const auto& [from, to] : written.renamed_columns) {
    add(compiled, {fmt::format("{}RENAME {} TO {}", start, pg::quote_name(name_of(from)),
                               pg::quote_name(lower(to.text)))});
    for (auto& column : after.columns) {
      column.name = column.name == name_of(from) ? lower(to.text) : column.name;
    }
  }
  for (const auto& column : written.dropped_columns) {
    std::erase_if(after.columns,
                  [name = name_of(column)](const Column& each) { return each.name == name; });
  }
  compiled.table = std::make_shared<const Table>(std::move(after));
  return compiled;
}

Compiled compile_view(const CreateView& written, const Context& context) {
  Binder binder(context);
  binder.keep_types_in_columns();
  binder.bind_for_view();
  auto rows = binder.query(*written.query);
  if (binder.reads_global_temporary()) {
    throw unsupported(written.query->at, "a view of a GLOBAL TEMPORARY table is not supported",
                      "use a macro, or a derived table");
  }
  auto view = named(written.name, *context.catalog);
  view.is_view = true;
  view.is_open = rows.columns.empty();
  view.columns = std::move(rows.columns);
  std::vector<std::string> names;
  for (const auto& name : written.columns) names.push_back(lower(name));
  for (size_t i = 0; i < std::min(names.size(), view.columns.size()); ++i) {
    view.columns[i].name = names[i];
  }
  return {{{fmt::format("{}AS {}{}", names.empty() ? "" : '(' + pg::quote_names(names) + ") ",
                        to_postgres(rows.tree), written.checks_rows ? " WITH CHECK OPTION" : "")}},
          std::make_shared<const Table>(std::move(view))};
}

}  // namespace convoy::sql
