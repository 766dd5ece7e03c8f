#include "coordinator/plan/changes/bind_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/catalog/foreign_tables.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/plan/changes/bind_statement.h"
#include "coordinator/plan/changes/method.h"

namespace convoy::plan {
namespace {

DmlGroup without_macros(pg::Connection& session, const Dml& dml, const DmlGroup& group) {
  DmlGroup expanded{.branch = group.branch, .options = group.options};
  for (uint32_t number = 0; number < group.entries.size(); ++number) {
    const auto& entry = group.entries[number];
    const size_t first = expanded.entries.size();
    if (entry.macro_call.empty()) {
      expanded.entries.emplace_back(entry).number = number;
      continue;
    }
    within(
        entry.source,
        [&] {
          const auto statements = catalog::expand_macro(session, entry.macro_call);
          if (statements.empty()) {
            throw sql::Error(entry.macro_call[0].byte_offset, "the macro is empty");
          }
          for (const auto& statement : statements) {
            add_statement(dml, entry.source, statement, expanded);
          }
        },
        ExitCode::Failed);
    for (size_t i = first; i < expanded.entries.size(); ++i) expanded.entries[i].number = number;
  }
  join_upsert(expanded);
  return expanded;
}

void check_privilege(pg::Connection& session, const catalog::Table& table,
                     const std::string& privilege) {
  const auto result =
      session.run(fmt::format("SELECT has_{}_privilege($1::oid, $2), quote_ident(current_user)",
                              privilege == "DELETE" ? "table" : "any_column"),
                  {table.oid, privilege});
  if (result.front().flag(0)) return;
  const auto role = result.front().text(1);
  throw pg::Error({"42501",
                   fmt::format("permission denied: role {} lacks the {} privilege on {}", role,
                               privilege, table.name),
                   fmt::format("GRANT {} ON {} TO {}", privilege, table.sql(), role)});
}

class ChangeBinder {
 public:
  ChangeBinder(const BindingContext& context, const Dml& dml)
      : context_(context), dml_(&dml), plan_(&context.plan->changes) {}

  std::vector<catalog::Table> run() {
    auto& session = *context_.session;
    *plan_ = {.deletes_once = dml_->deletes_once,
              .start_time = session.run("SELECT to_json(now()) #>> '{}'").front().text(0)};
    context_.plan->slots = {
        {.value = context_.plan->branch, .type = {TypeKind::Int2, -1, "smallint", true}}};
    for (uint32_t number = 0; number < dml_->groups.size(); ++number) {
      const auto group = without_macros(session, *dml_, dml_->groups[number]);
      for (uint32_t i = 0; i < group.entries.size(); ++i) {
        within(
            group.entries[i].source, [&] { add_change(group, number, i); }, ExitCode::Failed);
      }
    }
    choose_methods(session, tables_, words_read_, *context_.plan);
    return std::move(tables_);
  }

 private:
  uint32_t table_number(const sql::TableName& name) {
    auto table = catalog::require_table(*context_.session, name);
    for (uint32_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i].oid == table.oid) return i;
    }
    catalog::refuse_foreign_target(*context_.session, table);
    if (std::string_view("rpv").find(table.kind) == std::string_view::npos) {
      throw Failure(table.name + " is neither a table nor a view");
    }
    for (const auto& column : table.columns) {
      if (!column.name.starts_with("convoy_")) continue;
      throw Failure(
          fmt::format(
              "column {} of {} has a name that Convoy keeps for its own use when it changes rows",
              column.name, table.name),
          "rename it so that it does not start with convoy_");
    }
    plan_->tables.push_back(table.sql());
    plan_->targets.push_back({.name = table.sql()});
    tables_.push_back(std::move(table));
    return static_cast<uint32_t>(tables_.size() - 1);
  }

  uint32_t tally_number(uint32_t group, uint32_t table, const sql::TableName& name) {
    for (const auto& change : plan_->changes) {
      if (change.table == table && plan_->tallies[change.tally].group == group) return change.tally;
    }
    plan_->tallies.push_back({group, name.describe()});
    return static_cast<uint32_t>(plan_->tallies.size() - 1);
  }

  void add_change(const DmlGroup& group, uint32_t group_number, uint32_t number) {
    const auto& statement = group.entries[number].statement;
    const uint32_t index = table_number(statement.table);
    const auto& table = tables_[index];
    if (number > 0 && plan_->changes.back().inserts_if_missing &&
        plan_->changes.back().table != index) {
      throw sql::Error(statement.byte_offset,
                       "an upsert's UPDATE and INSERT must name the same table");
    }
    auto& session = *context_.session;
    if (statement.whole.empty()) {
      check_privilege(
          session, table,
          std::array{"INSERT", "UPDATE", "DELETE"}.at(static_cast<size_t>(statement.verb)));
    }
    if (!statement.condition.empty() || table.is_set) check_privilege(session, table, "SELECT");

    Change change{.verb = statement.verb,
                  .branch = group.branch,
                  .number = group.entries[number].number,
                  .table = index,
                  .tally = tally_number(group_number, index, statement.table),
                  .inserts_if_missing = statement.inserts_if_missing,
                  .marks = marks_of(*dml_, group, statement)};
    const bool has_branches = dml_->groups.back().branch > 0;
    bind_statement(context_, table, statement,
                   has_branches ? static_cast<int32_t>(group.branch) : -1, change, words_read_);
    plan_->changes.push_back(std::move(change));
  }

  BindingContext context_;
  const Dml* dml_;
  ChangePlan* plan_;
  std::vector<catalog::Table> tables_;
  std::vector<std::string> words_read_;
};

}  // namespace

catalog::Table first_table(pg::Connection& session, const Dml& dml) {
  return catalog::require_table(
      session, without_macros(session, dml, dml.groups.at(0)).entries.at(0).statement.table);
}

std::vector<catalog::Table> bind_changes(pg::Connection& session, const Dml& dml,
                                         const Fields& fields, bool uses_column_formats,
                                         TargetPlan& plan) {
  if (dml.deletes_once) check_delete_task(dml);
  return ChangeBinder({&session, &fields, uses_column_formats, &plan}, dml).run();
}

}  // namespace convoy::plan
