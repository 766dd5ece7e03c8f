#include "coordinator/plan/bind/bind_inserts.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/constraints.h"
#include "common/pg/work_table.h"
#include "coordinator/catalog/foreign_tables.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/plan/values/bind_values.h"
#include "coordinator/plan/values/statements.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::plan {
namespace {

std::optional<size_t> place_of(const Insertion& target, const std::string& name) {
  const auto found = std::find_if(target.columns.begin(), target.columns.end(),
                                  [&](const auto& column) { return column.name == name; });
  return found == target.columns.end() ? std::nullopt
                                       : std::optional<size_t>(found - target.columns.begin());
}

// A key that identical rows are sure to collide on lets them be noticed on the direct path.
bool guard_by_key(const catalog::Table& table, TargetPlan& plan) {
  const auto is_given = [&](const std::vector<std::string>& key) {
    return std::ranges::all_of(
        key, [&](const auto& name) { return place_of(plan.target, name).has_value(); });
  };
  if (std::ranges::any_of(table.null_safe_keys, is_given)) return true;
  const auto key = std::ranges::find_if(table.keys, is_given);
  if (key == table.keys.end()) return false;
  for (const auto& name : *key) {
    if (!table.find(name)->not_null) {
      plan.slots[place_of(plan.target, name).value_or(0)].on_null = OnNull::Restage;
    }
  }
  return true;
}

void choose_path(const catalog::Table& table, bool is_inserter, TargetPlan& plan) {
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
  target.skips_conflicts = !is_inserter && table.has_key && !table.has_deferrable_key &&
                           !target.filters_rows && !table.has_row_security;
  // A trigger may make identical input into different rows; those that still collide are counted
  // then.
  const bool load_drops = target.existing_rows == ExistingRows::Refuse &&
                          (table.has_primary_index || (table.has_key && !target.filters_rows));
  target.drops_identical = !rows_vary && (table.is_set || (!is_inserter && load_drops));

  const bool copy_serves =
      !is_view && !table.has_rules && !table.has_row_security && table.self_references.empty();
  const bool may_copy = copy_serves && !target.computed;
  const bool direct = may_copy && (!target.drops_identical || guard_by_key(table, plan));
  plan.path = direct && !target.replaces() ? Path::Direct : Path::Staged;
  target.may_replace_directly = direct && target.replaces();
  // The rows of the input are then all that the table has.
  target.hashes_rows =
      may_copy && !direct && !is_inserter && target.existing_rows == ExistingRows::Refuse;
  for (size_t i = 0; target.hashes_rows && i < target.columns.size(); ++i) {
    plan.slots[i].type.equality = target.columns[i].type.equality;
  }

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

// Emptying the table must not reach into another, nor leave any of its rows.
void check_replaceable(pg::Connection& session, const catalog::Table& table) {
  const auto child = session.run(
      "SELECT conrelid::regclass FROM pg_constraint k WHERE contype = 'f' AND confdeltype IN ('c', "
      "'n', 'd') AND conparentid = 0 AND conrelid <> confrelid AND (confrelid = $1::oid OR "
      "confrelid IN (SELECT relid FROM pg_partition_tree($1::oid))) AND " +
          pg::is_enforced("k"),
      {table.oid});
  if (!child.empty()) {
    throw Failure(fmt::format("replacing the rows of {} would also change {}, through the ON "
                              "DELETE of its foreign key",
                              table.name, child.front().text(0)),
                  "upsert the rows instead");
  }
  if (table.kind == 'v') throw Failure(table.name + " is a view, and its rows cannot be replaced");
}

// Computed once for the step, so that every row gets the same CURRENT_TIMESTAMP.
Expression constant_of(pg::Connection& session, const std::string& column,
                       const sql::Bound& value) {
  try {
    const auto result =
        session.run(fmt::format("SELECT CAST({} AS text)", sql::to_postgres(value)));
    if (result.front().is_null(0)) return {};
    return {.operation = Operation::Literal, .text = result.front().text(0)};
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    throw sql::Error(value.at, fmt::format("the value for column {}: {}", column, error.what()),
                     error.hint);
  }
}

bool has_query(const sql::Bound& tree) {
  return tree.is(sql::Bound::Kind::Query) || std::ranges::any_of(tree.operands, has_query);
}

// The server computes the parts that are the same in every row, so that a worker can do the rest.
//
//   COALESCE(:day, CURRENT_DATE)   becomes   COALESCE(:day, DATE '2024-05-06')
void fold_constants(pg::Connection& session, sql::Bound& tree) {
  const auto& type = tree.type;
  if (tree.has_fields || tree.is(sql::Bound::Kind::Key)) {
    for (auto& operand : tree.operands) fold_constants(session, operand);
  } else if ((type.is_exact_number() || type.is_temporal() || type.is_text()) &&
             !sql::to_worker(tree)) {
    auto constant = constant_of(session, "", tree);
    tree = constant.operation == Operation::Null ? sql::Bound{sql::Bound::Kind::Null, type}
                                                 : sql::literal(std::move(constant.text), type);
  }
}

// Nothing if a part fails, since no row may get to it.
std::optional<sql::Bound> with_constants_folded(pg::Connection& session, sql::Bound tree) {
  bool has_failed = false;
  session.begin();
  session.run("SAVEPOINT folding");
  try {
    fold_constants(session, tree);
  } catch (const sql::Error&) {
    has_failed = true;
  }
  session.run("ROLLBACK TO folding");
  session.commit();
  return has_failed ? std::nullopt : std::optional(std::move(tree));
}

void add_column(pg::Connection& session, const catalog::Column& column, const sql::Bound& value,
                bool numbers_nulls, catalog::Letters& letters, TargetPlan& plan) {
  ValueBinder binder(plan.slots, letters, ValueBinder::Use::Load);
  auto slot = binder.by_worker(column, value);
  if (!slot && value.has_fields && !value.is_volatile && !has_query(value)) {
    if (const auto folded = with_constants_folded(session, value)) {
      slot = binder.by_worker(column, *folded);
    }
  }
  if (!slot && !value.has_fields && !value.is_volatile) {
    slot = binder.add_slot({column.name, constant_of(session, column.name, value), column.type});
  }
  plan.target.computed |= !slot;
  auto sql = slot ? *slot : binder.by_server(value);
  if (numbers_nulls) {
    if (slot) plan.slots.back().on_null = OnNull::Restage;
    sql = fmt::format("COALESCE({}, {})", sql, column.default_sql);
  }
  plan.target.columns.push_back(
      {column.name, column.type, std::move(sql), sql::first_field(value)});
}

void bind_statement(pg::Connection& session, const catalog::Table& table,
                    const InsertStatement& statement, const Fields& fields,
                    const TableOutput& output, catalog::Letters& letters, TargetPlan& plan) {
  const auto bind = [&] {
    catalog::LiveCatalog live(session, output.settings);
    live.make_no_instances();
    const auto changes = bind_dml(statement.insert, live, fields, output.uses_column_formats);
    for (const auto& [column, value, subscript] : changes.at(0).values) {
      if (is_default(value)) continue;
      // In Teradata, a NULL for an identity column asks for a number.
      const bool numbers_nulls =
          column->is_identity && value.has_fields && !statement.insert.settings.is_postgres;
      add_column(session, *table.find(column->name), value, numbers_nulls, letters, plan);
    }
    if (plan.target.columns.empty()) throw sql::Error(0, "the INSERT gives no column a value");
  };
  within(statement.text, bind, ExitCode::Failed);
}

// The branches of a CASE share one COPY, so each slot chooses its value by the row's branch.
void add_branch(TargetPlan branch, size_t number, const script::Text& text, TargetPlan& plan) {
  const auto is_same = [](const TargetColumn& a, const TargetColumn& b) {
    return a.name == b.name && a.sql == b.sql;
  };
  const auto has_same_type = [](const Slot& a, const Slot& b) {
    return a.type.name == b.type.name;
  };
  if (!std::ranges::equal(branch.target.columns, plan.target.columns, is_same) ||
      !std::ranges::equal(branch.slots, plan.slots, has_same_type)) {
    throw script::error_at(text.location(),
                           "this INSERT differs from the first in its columns, or in what the "
                           "server computes for them",
                           "name the same columns in the same order, or use the Update operator",
                           ExitCode::Failed);
  }
  const Expression is_taken{
      Operation::Compare, {plan.branch, {Operation::Literal, {}, std::to_string(number)}}, "="};
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    plan.slots[i].value = {Operation::Case,
                           {is_taken, std::move(branch.slots[i].value), plan.slots[i].value}};
  }
}

}  // namespace

catalog::Table bind_inserts(pg::Connection& session, const TableOutput& output, bool is_inserter,
                            const Fields& fields, TargetPlan& plan) {
  const auto& inserts = std::get<Inserts>(output.dml);
  auto table = catalog::require_table(session, inserts.table);
  catalog::apply_settings(table, output.settings);
  catalog::refuse_foreign_target(session, table);
  catalog::refuse_global_temporary_target(session, table);
  if (std::string_view("rpv").find(table.kind) == std::string_view::npos) {
    throw Failure(table.name + " is neither a table nor a view");
  }
  const bool appends = inserts.existing_rows == ExistingRows::Keep;
  check_privileges(session, table, table.is_set || (!appends && !is_inserter));
  plan.target.existing_rows = inserts.existing_rows;
  if (plan.target.replaces()) check_replaceable(session, table);
  plan.target.table = table.sql();
  const auto blank = plan;
  catalog::Letters letters(session, plan.letter_cases);
  bind_statement(session, table, inserts.statements[0], fields, output, letters, plan);
  for (size_t i = 1; i < inserts.statements.size(); ++i) {
    auto branch = blank;
    bind_statement(session, table, inserts.statements[i], fields, output, letters, branch);
    add_branch(std::move(branch), i, inserts.statements[i].text, plan);
  }
  // An identity column's NULL sends the rows to the staged path, where the server numbers it.
  const bool numbers_nulls = restages_nulls(plan);
  choose_path(table, is_inserter, plan);
  plan.target.computed |= numbers_nulls;
  return table;
}

bool restages_nulls(const TargetPlan& plan) {
  return std::ranges::count(plan.slots, OnNull::Restage, &Slot::on_null) > 0;
}

}  // namespace convoy::plan
