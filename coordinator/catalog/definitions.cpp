#include "coordinator/catalog/definitions.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/index_shapes.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/views.h"

namespace convoy::catalog {
namespace {

Relation require_relation(pg::Connection& session, const sql::TableName& name) {
  if (auto relation = find_relation(session, name)) return *relation;
  return require_table(session, name);
}

// Where CREATE puts a table or view whose name has no schema.
std::string schema_for(pg::Connection& session, const sql::Table& table) {
  if (!table.schema.empty()) return table.schema;
  const auto found = session.run("SELECT current_schema");
  if (found.front().is_null(0)) {
    throw pg::Error({"3F000", "no schema has been selected to create in"});
  }
  return found.front().text(0);
}

bool is_meant(const pg::IndexShape& shape, const Relation& table, const sql::Index& index) {
  if (!shape.is_own) return false;
  if (!index.name.empty()) {
    return same_word(shape.name, index.name) ||
           shape.name == sql::index_name(table.name, index.name);
  }
  return !shape.is_partial && shape.parts.size() == index.columns.size() &&
         std::ranges::all_of(shape.parts, [&](const pg::IndexPart& part) {
           return std::ranges::any_of(index.columns, [&](const sql::Token& column) {
             return same_word(column.text, part.column);
           });
         });
}

// A key goes with the indexes that make it case-blind, and make its NULLs collide.
void drop_constraint(pg::Connection& session, const Relation& table, const std::string& name) {
  const auto as_key = sql::index_name(table.name, name);
  const bool is_key = !session
                           .run("SELECT FROM pg_constraint WHERE conrelid = $1 AND conname = $2",
                                {table.oid, as_key})
                           .empty();
  session.run(fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", table.sql(),
                          pg::quote_name(is_key ? as_key : lower(name))));
  if (!is_key) return;
  const auto folded = sql::index_name(table.name, sql::key_name(name));
  for (const auto& index : pg::describe_indexes(session, table.oid)) {
    if (index.name != folded && index.name != sql::null_index_name(folded)) continue;
    session.run(
        fmt::format("DROP INDEX {}.{}", pg::quote_name(table.schema), pg::quote_name(index.name)));
  }
}

// The names of indexes start with their table's, and must be free for a new table of that name.
void rename_indexes(pg::Connection& session, const Relation& table, const std::string& new_name) {
  for (const auto& index : pg::describe_indexes(session, table.oid)) {
    if (!index.is_own || !index.name.starts_with(table.name + '_')) continue;
    const auto name =
        pg::quote_name(sql::index_name(new_name, index.name.substr(table.name.size() + 1)));
    const auto schema = pg::quote_name(table.schema) + '.';
    if (!session.run("SELECT to_regclass($1)", {schema + name}).front().is_null(0)) continue;
    session.run(
        fmt::format("ALTER INDEX {}{} RENAME TO {}", schema, pg::quote_name(index.name), name));
  }
}

}  // namespace

int64_t run_command(pg::Connection& session, const sql::Command& command) {
  using Outcome = sql::Command::Outcome;
  const auto result = session.run(command.sql);
  if ((command.outcome == Outcome::WritesRow && result.affected() == 0) ||
      (command.outcome == Outcome::FindsNoRow && !result.empty())) {
    throw pg::Error(command.failure);
  }
  return result.affected();
}

void create_table(pg::Connection& session, const sql::CreateTable& table,
                  const sql::Compiled& compiled) {
  if (compiled.commands.empty()) return;
  for (const auto& command : compiled.commands) run_command(session, command);
  if (table.life == sql::CreateTable::Life::Volatile) return;
  const auto created =
      require_relation(session, {schema_for(session, *compiled.table), compiled.table->name});
  if (table.life == sql::CreateTable::Life::GlobalTemporary) {
    mark_global_temporary(session, created, table.keeps_rows);
  }
  adopt_views(session, created);
}

void create_view(pg::Connection& session, const sql::CreateView& view,
                 const sql::Compiled& compiled) {
  const sql::TableName name{schema_for(session, *compiled.table), compiled.table->name};
  const auto old = find_relation(session, name);
  if (old && (!view.replaces || old->kind != 'v')) {
    const bool is_view = old->kind == 'v';
    throw pg::Error({.sqlstate = "42P07",
                     .message = fmt::format("{} '{}' already exists.", is_view ? "View" : "Table",
                                            view.name.name),
                     .hint = is_view ? "use REPLACE VIEW" : "",
                     .code = is_view ? 3804 : 3803});
  }
  try {
    replace_view(session,
                 old.value_or(Relation{.schema = name.schema, .name = name.name, .kind = 'v'}),
                 compiled.commands.at(0).sql);
  } catch (const pg::Error& error) {
    // The server makes a view of a temporary table temporary, and then refuses its schema.
    if (error.fields.source_function != "RangeVarAdjustRelationPersistence") throw;
    throw pg::Error(
        {.sqlstate = error.fields.sqlstate,
         .message = fmt::format("The view '{}' cannot read a volatile table.", view.name.name),
         .hint = "use a GLOBAL TEMPORARY table, or put the view's query where it is used"});
  }
}

void alter_table(pg::Connection& session, const sql::AlterTable& table,
                 const sql::Compiled& compiled) {
  const auto relation = require_relation(session, table.name);
  for (const auto& name : table.dropped_constraints) drop_constraint(session, relation, name);
  for (const auto& command : compiled.commands) {
    if (command.outcome == sql::Command::Outcome::Any) {
      alter_under_views(session, relation, command.sql);
    } else {
      run_command(session, command);
    }
  }
}

void drop_or_rename(pg::Connection& session, const sql::Removal& removal) {
  const auto relation = require_relation(session, removal.name);
  const bool is_view = relation.kind == 'v';
  if (is_view != removal.is_view || (!is_view && relation.kind != 'r' && relation.kind != 'p')) {
    throw pg::Error({.sqlstate = "42809",
                     .message = fmt::format("'{}' is not a {}.", removal.name.describe(),
                                            removal.is_view ? "view" : "table"),
                     .code = removal.is_view ? 3854 : 3853});
  }
  if (removal.new_name.empty()) return drop_relation(session, relation);
  rename_relation(session, relation, lower(removal.new_name));
  if (!is_view) rename_indexes(session, relation, lower(removal.new_name));
}

// The index that makes a key's NULLs collide goes with the key.
void drop_index(pg::Connection& session, const sql::DropIndex& drop) {
  const auto table = require_relation(session, drop.table);
  const auto indexes = pg::describe_indexes(session, table.oid);
  // From the end, since a primary key comes first and is the least likely to be meant.
  const auto found = std::find_if(indexes.rbegin(), indexes.rend(), [&](const auto& index) {
    return is_meant(index, table, drop.index);
  });
  if (found == indexes.rend()) throw pg::Error({"42704", "The specified index does not exist."});
  const auto has_twin = std::ranges::any_of(indexes, [&](const auto& other) {
    return other.oid != found->oid && other.is_key() && other.parts == found->parts;
  });
  for (const auto& index : indexes) {
    if (index.oid != found->oid && index.name != sql::null_index_name(found->name) &&
        (has_twin || !index.completes(*found))) {
      continue;
    }
    session.run(session
                    .run(R"(
        SELECT COALESCE((SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
          FROM pg_constraint WHERE conindid = $1::oid AND contype IN ('p', 'u', 'x')), 'DROP INDEX ' || $1::oid::regclass))",
                         {index.oid})
                    .front()
                    .text(0));
  }
}

}  // namespace convoy::catalog
