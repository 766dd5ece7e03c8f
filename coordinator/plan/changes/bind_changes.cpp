#include "coordinator/plan/changes/bind_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/catalog/foreign_tables.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/plan/changes/bind_statement.h"
#include "coordinator/plan/changes/method.h"
#include "coordinator/plan/values/statements.h"

namespace convoy::plan {
namespace {

// A NULL field asks an identity column for a value.
void number_null_fields(const sql::BoundChange& bound, Change& change) {
  for (const auto& [column, value, subscript] : bound.values) {
    const auto given = std::ranges::find(change.values, column->name, &ColumnValue::column);
    if (!column->is_identity || !value.has_fields || given == change.values.end()) continue;
    given->sql = fmt::format("CAST(COALESCE({}, {}) AS {})", given->sql, column->default_sql,
                             column->type.sql());
    given->is_given = false;
  }
}

DmlGroup without_macros(pg::Connection& session, const Dml& dml, const DmlGroup& group) {
  DmlGroup expanded{.branch = group.branch, .options = group.options};
  for (const auto& entry : group.entries) {
    const size_t first = expanded.entries.size();
    if (!entry.is_exec()) {
      expanded.entries.push_back(entry);
      continue;
    }
    within(
        entry.source,
        [&] {
          const auto statements = catalog::expand_macro(session, entry.statement.tokens);
          if (statements.empty()) {
            throw sql::Error(entry.statement.at(), "the macro is empty");
          }
          for (const auto& statement : statements) {
            add_statement(dml, entry.source, statement, expanded);
          }
        },
        ExitCode::Failed);
    for (size_t i = first; i < expanded.entries.size(); ++i) {
      expanded.entries[i].is_from_macro = true;
      expanded.entries[i].continues_request = i > first;
    }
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

Verb verb_of(sql::Change::Kind kind) {
  if (kind == sql::Change::Kind::Insert) return Verb::Insert;
  return kind == sql::Change::Kind::Update ? Verb::Update : Verb::Delete;
}

class ChangeBinder {
 public:
  ChangeBinder(pg::Connection& session, const Dml& dml, const Fields& fields,
               bool uses_column_formats, TargetPlan& target)
      : session_(&session),
        dml_(&dml),
        fields_(&fields),
        uses_column_formats_(uses_column_formats),
        target_(&target),
        plan_(&target.changes),
        catalog_(session, dml.settings) {
    catalog_.make_no_instances();
  }

  std::vector<catalog::Table> run() {
    auto& session = *session_;
    *plan_ = {.deletes_once = dml_->deletes_once,
              .start_time = session.run("SELECT to_json(now()) #>> '{}'").front().text(0)};
    target_->slots = {{.value = target_->branch, .type = {TypeKind::Int2, -1, "smallint", true}}};
    for (uint32_t number = 0; number < dml_->groups.size(); ++number) {
      const auto group = without_macros(session, *dml_, dml_->groups[number]);
      for (const auto& entry : group.entries) {
        within(
            entry.source, [&] { add_entry(group, number, entry); }, ExitCode::Failed);
      }
    }
    choose_methods(session, tables_, words_read_, *target_);
    return std::move(tables_);
  }

 private:
  uint32_t table_number(const sql::TableName& name) {
    auto table = catalog::require_table(*session_, name);
    for (uint32_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i].oid == table.oid) return i;
    }
    catalog::apply_settings(table, dml_->settings);
    catalog::refuse_foreign_target(*session_, table);
    catalog::refuse_global_temporary_target(*session_, table);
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

  // Its number in the group. The statements of one EXEC share theirs.
  uint32_t next_number(uint32_t group, bool continues_request) const {
    const auto& changes = plan_->changes;
    if (changes.empty() || plan_->tallies[changes.back().tally].group != group) return 0;
    return changes.back().number + (continues_request ? 0 : 1);
  }

  void add_entry(const DmlGroup& group, uint32_t group_number, const DmlGroup::Entry& entry) {
    const auto& statement = entry.statement;
    const auto names = targets_of(statement);
    const uint32_t index = table_number(names[0]);
    const auto& changes = plan_->changes;
    if (table_number(names.back()) != index ||
        (!changes.empty() && changes.back().inserts_if_missing && changes.back().table != index)) {
      throw sql::Error(start_of(statement),
                       "an upsert's UPDATE and INSERT must name the same table");
    }
    const auto& table = tables_[index];
    const bool has_branches = dml_->groups.back().branch > 0;
    const auto parts = bind_dml(statement, catalog_, *fields_, uses_column_formats_);
    for (const auto& part : parts) {
      const bool continues = &part == parts.data() ? entry.continues_request : entry.is_from_macro;
      Change change{.verb = verb_of(part.kind),
                    .branch = group.branch,
                    .number = next_number(group_number, continues),
                    .table = index,
                    .tally = tally_number(group_number, index, names[0]),
                    .inserts_if_missing = part.inserts_if_missing || entry.inserts_if_missing};
      change.marks = marks_of(*dml_, group, change);
      if (!part.whole) {
        check_privilege(
            *session_, table,
            std::array{"INSERT", "UPDATE", "DELETE"}.at(static_cast<size_t>(change.verb)));
      }
      if (!part.conditions.empty() || table.is_set) check_privilege(*session_, table, "SELECT");
      fill_change(part, table, statement.settings,
                  has_branches ? static_cast<int32_t>(group.branch) : -1, target_->slots, letters_,
                  change);
      // As in Teradata, an upsert takes its identity column's values from the input.
      const bool ends_upsert = !changes.empty() && changes.back().inserts_if_missing;
      if (change.verb == Verb::Insert && !ends_upsert && !statement.settings.is_postgres) {
        number_null_fields(part, change);
      }
      words_read_.insert(words_read_.end(), part.words_read.begin(), part.words_read.end());
      plan_->changes.push_back(std::move(change));
    }
  }

  pg::Connection* session_;
  const Dml* dml_;
  const Fields* fields_;
  bool uses_column_formats_;
  TargetPlan* target_;
  ChangePlan* plan_;
  catalog::LiveCatalog catalog_;
  catalog::Letters letters_{*session_, target_->letter_cases};
  std::vector<catalog::Table> tables_;
  std::vector<std::string> words_read_;
};

}  // namespace

catalog::Table first_table(pg::Connection& session, const Dml& dml) {
  const auto group = without_macros(session, dml, dml.groups.at(0));
  return catalog::require_table(session, targets_of(group.entries.at(0).statement)[0]);
}

std::vector<catalog::Table> bind_changes(pg::Connection& session, const Dml& dml,
                                         const Fields& fields, bool uses_column_formats,
                                         TargetPlan& plan) {
  if (dml.deletes_once) check_delete_task(dml);
  return ChangeBinder(session, dml, fields, uses_column_formats, plan).run();
}

}  // namespace convoy::plan
