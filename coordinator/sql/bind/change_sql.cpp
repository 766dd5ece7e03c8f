#include "coordinator/sql/bind/change_sql.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/set_tables.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Kind = Change::Kind;

std::string column_list(const std::vector<BoundChange::Value>& values) {
  std::vector<std::string> names;
  for (const auto& each : values) names.push_back(each.column->name);
  return names.empty() ? "" : " (" + pg::quote_names(names) + ')';
}

Bound value_list(const std::vector<BoundChange::Value>& values, Bounds others = {}) {
  for (const auto& each : values) others.push_back(each.value);
  return joined(std::move(others));
}

// PostgreSQL would change such a row by any one of its partners.
Command one_source_row_check(const BoundChange& change) {
  const auto query =
      change.table->is_view
          ? phrase("SELECT FROM $1 WHERE (SELECT count(*) FROM $2 WHERE $3) > 1 LIMIT 1",
                   list_of(target_sql(change), change.sources.value(), all_of(change.conditions)))
          : phrase(
                "SELECT FROM $1, $2 WHERE $3 GROUP BY $4.tableoid, $4.ctid HAVING count(*) > 1 "
                "LIMIT 1",
                list_of(target_sql(change), change.sources.value(), all_of(change.conditions),
                        text_node(change.alias)));
  return {to_postgres(query),
          Command::Outcome::FindsNoRow,
          {.sqlstate = "21000",
           .message = "Target row updated by multiple source rows.",
           .hint = "make the join find at most one row for each row that it changes",
           .code = 7547}};
}

void add_set_check(std::vector<Command>& commands, const Table& table, bool follows_write) {
  if (auto check = duplicate_row_check(table)) {
    commands.emplace_back(std::move(*check)).follows_write = follows_write;
  }
}

// Both parts see the table as it was before either, as those of a MERGE do.
Bound merge_without_merge(BoundMerge merge) {
  Bounds parts;
  const auto& target = merge.target;
  for (auto& action : merge.actions) {
    auto part = target;
    part.kind = action.written->change.value().kind;
    part.values = std::move(action.values);
    parts.push_back(
        action.written->is_matched
            ? change_sql(part)
            : insert_sql(part, false,
                         phrase("NOT EXISTS (SELECT FROM $1 WHERE $2)",
                                list_of(target_sql(target), all_of(target.conditions)))));
  }
  return parts.size() == 1 ? std::move(parts[0])
                           : phrase("WITH convoy_first AS ($1) $2", std::move(parts));
}

}  // namespace

bool is_simple(const Merge& merge) {
  const auto& actions = merge.actions;
  return std::ranges::all_of(
             actions,
             [](const Merge::Action& action) { return action.change && !action.condition; }) &&
         (actions.size() == 1 ||
          (actions.size() == 2 && actions[0].is_matched != actions[1].is_matched));
}

Bound target_sql(const BoundChange& change) {
  return text_node(change.table->sql() + " AS " + change.alias);
}

Bound set_list_sql(std::vector<BoundChange::Value> values) {
  Bounds items;
  for (auto& [column, value, subscript] : values) {
    auto operands = list_of(text_node(pg::quote_name(column->name)), std::move(value));
    if (subscript) operands.push_back(std::move(*subscript));
    items.push_back(phrase(subscript ? "$1[$3] = $2" : "$1 = $2", std::move(operands)));
  }
  return joined(std::move(items));
}

std::string insert_head(const BoundChange& change, bool overrides_identity) {
  return fmt::format("INSERT INTO {} AS {}{}{}", change.table->sql(), change.alias,
                     column_list(change.values),
                     overrides_identity ? " OVERRIDING SYSTEM VALUE" : "");
}

Bound insert_sql(const BoundChange& change, bool overrides_identity,
                 std::optional<Bound> condition) {
  auto parts = list_of(text_node(insert_head(change, overrides_identity)),
                       value_list(change.values, change.unplaced));
  const bool has_values = !parts[1].operands.empty();
  if (!change.sources && !condition) {
    return phrase(!has_values ? "$1 DEFAULT VALUES" : "$1 VALUES ($2)", std::move(parts));
  }
  if (change.table->is_open && !has_values) parts[1] = text_node("*");
  parts.push_back(change.sources ? phrase(" FROM $1", list_of(*change.sources)) : phrase(""));
  parts.push_back(condition ? phrase(" WHERE $1", list_of(std::move(*condition))) : phrase(""));
  return phrase("$1 SELECT $2$3$4", std::move(parts));
}

Bound change_sql(const BoundChange& change, bool is_only) {
  const bool deletes = change.kind == Kind::Delete;
  auto parts = list_of(
      phrase(fmt::format("{}{} $1", deletes ? "DELETE FROM" : "UPDATE", is_only ? " ONLY" : ""),
             list_of(target_sql(change))));
  if (!deletes) parts.push_back(phrase("SET $1", list_of(set_list_sql(change.values))));
  if (change.sources) {
    parts.push_back(phrase(deletes ? "USING $1" : "FROM $1", list_of(*change.sources)));
  }
  if (!change.conditions.empty()) {
    parts.push_back(phrase("WHERE $1", list_of(all_of(change.conditions))));
  }
  return joined(std::move(parts), " ");
}

Bound merge_sql(const BoundMerge& merge) {
  const auto& target = merge.target;
  auto parts = list_of(
      phrase("MERGE INTO $1 USING $2 ON $3",
             list_of(target_sql(target), target.sources.value(), all_of(target.conditions))));
  for (const auto& [written, condition, values] : merge.actions) {
    parts.push_back(phrase(written->is_matched ? "WHEN MATCHED" : "WHEN NOT MATCHED"));
    if (condition) parts.push_back(phrase("AND $1", list_of(*condition)));
    if (!written->change || written->change->kind == Kind::Delete) {
      parts.push_back(phrase(written->change ? "THEN DELETE" : "THEN DO NOTHING"));
    } else if (written->is_matched) {
      parts.push_back(phrase("THEN UPDATE SET $1", list_of(set_list_sql(values))));
    } else {
      parts.push_back(
          phrase(values.empty() ? "THEN INSERT DEFAULT VALUES" : "THEN INSERT$1 VALUES ($2)",
                 list_of(text_node(column_list(values)), value_list(values))));
    }
  }
  return joined(std::move(parts), " ");
}

std::vector<Command> compile_change(const Change& written, const Context& context) {
  if (written.kind == Kind::Insert && written.values.empty() && !written.query &&
      !written.takes_defaults) {
    throw syntax_error(written.at, "SQL syntax: the INSERT has no values");
  }
  const auto parts = bind_changes(written, context);
  const auto& change = parts[0];
  const auto& table = *change.table;
  std::vector<Command> commands;
  if (change.kind == Kind::Insert && written.on_conflict.empty() &&
      !(context.settings.is_ansi && change.sources)) {
    if (auto command = insert_of_new_rows(change, written.overrides_identity)) {
      return {std::move(*command)};
    }
  }
  if (change.kind == Kind::Update && change.sources) {
    commands.push_back(one_source_row_check(change));
  }
  auto statement = change.whole                  ? *change.whole
                   : change.kind == Kind::Insert ? insert_sql(change)
                                                 : change_sql(change);
  if (parts.size() == 2) {
    statement = phrase(
        "WITH convoy_updated AS ($1 RETURNING 1) $2",
        list_of(std::move(statement),
                insert_sql(parts[1], false, phrase("NOT EXISTS (SELECT FROM convoy_updated)"))));
  }
  commands.push_back({to_postgres(statement)});
  if (change.kind != Kind::Delete) add_set_check(commands, table, parts.size() == 1);
  return commands;
}

std::vector<Command> compile_merge(const Merge& written, const Context& context) {
  const auto merge = Binder(context).merge(written, false);
  std::vector<Command> commands;
  const bool changes_matches = std::ranges::any_of(written.actions, &Merge::Action::is_matched);
  if (is_simple(written) && changes_matches) commands.push_back(one_source_row_check(merge.target));
  const bool is_native =
      !is_simple(written) || (context.catalog->has_merge() && !merge.target.table->is_view);
  commands.push_back({to_postgres(is_native ? merge_sql(merge) : merge_without_merge(merge))});
  add_set_check(commands, *merge.target.table, false);
  return commands;
}

}  // namespace convoy::sql
