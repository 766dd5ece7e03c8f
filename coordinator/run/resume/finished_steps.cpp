#include "coordinator/run/resume/finished_steps.h"

#include <fmt/core.h>

#include "common/pg/large_object.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/resume/committed_rows.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/same_input.h"
#include "coordinator/run/resume/unlogged.h"

namespace convoy::run {
namespace {

using Steps = std::vector<plan::Step>;

const plan::Access& access_of(const plan::Step& step, uint32_t target) {
  return std::get<plan::TableOutput>(std::get<plan::Transfer>(step.work).targets.at(target).output)
      .access;
}

// Then the job itself may have deleted or changed the table's rows.
bool has_later_work(Context& context, Steps::const_iterator step, Steps::const_iterator end,
                    const TableState& table) {
  return std::any_of(std::next(step), end, [&](const plan::Step& later) {
    const auto* stored = context.journal.find_step(later.name);
    if (stored == nullptr || !stored->has_effects()) return false;
    return !std::holds_alternative<plan::Transfer>(later.work) ||
           std::ranges::any_of(stored->tables, [&](const TableState& other) {
             return std::ranges::count(other.oids, table.oids[0]) > 0;
           });
  });
}

void check_rows(Context& context, Steps::const_iterator step, Steps::const_iterator end,
                const StepState& stored) {
  // A farm's rows are of many passes, and the journal has only the last one's transactions.
  if (context.accepts_missing_rows || stored.watched != 0) return;
  Databases databases(context, *step);
  for (const auto& table : stored.tables) {
    if (!context.journal.state().is_superseded && has_later_work(context, step, end, table)) {
      continue;
    }
    databases.persist([&] {
      const auto& access = access_of(*step, table.target);
      auto& database = databases.open(access);
      check_unlogged_targets(context, database, access);
      const auto rows = find_committed_rows(database.session(), table,
                                            stored.result.targets.at(table.target).counts);
      if (!rows.are_all_there()) throw rows_are_missing(context, rows);
      warn_if_uncounted(context, rows);
    });
  }
}

// Calls `drop` for each target that has a table or an object left, with its database open.
void for_leftovers(Context& context, Databases& databases, const plan::Step& step,
                   const std::function<void(Database&, TargetResult&, uint32_t object)>& drop) {
  auto& stored = context.journal.step(step.name);
  const auto& targets = std::get<plan::Transfer>(step.work).targets;
  for (uint32_t i = 0; i < std::min(targets.size(), stored.result.targets.size()); ++i) {
    auto& lists = stored.result.targets[i];
    const auto table = std::ranges::find(stored.tables, i, &TableState::target);
    const uint32_t object = table == stored.tables.end() ? 0 : table->ledger_object;
    if (object == 0 && lists.scratch_tables.empty() && lists.error_tables.empty() &&
        lists.kept_tables.empty()) {
      continue;
    }
    databases.persist([&] { drop(databases.open(access_of(step, i)), lists, object); });
    if (!lists.scratch_tables.empty()) {
      context.notice(targets[i].logger,
                     fmt::format("note: {} is in use, and is left for the next run to drop",
                                 lists.scratch_tables[0]));
    }
    lists.scratch_tables.clear();
  }
}

}  // namespace

void check_inputs_unchanged(Context& context, const plan::Step& step, StepState& stored) {
  if (!names_same_files(step, stored)) {
    if (const auto problem = find_missing_file(context, step)) {
      throw context.cannot_resume(
          fmt::format("step {} has finished with other files than it now names, and {}",
                      stored.name, *problem));
    }
  }
  if (const auto path = find_changed_file(context, step, stored)) {
    throw context.cannot_resume(fmt::format("{} is new or has changed since step {} finished",
                                            printable(*path), stored.name));
  }
  context.close_pipes(step.name);
}

void check_finished_steps(Context& context, const plan::JobPlan& plan, size_t first) {
  for (auto& stored : context.journal.state().steps) {
    const auto step = std::ranges::find(plan.steps, stored.name, &plan::Step::name);
    if (step == plan.steps.end() && stored.has_progress()) {
      throw context.cannot_resume(
          fmt::format("step {} has done work, and the script no longer has it", stored.name));
    }
    if (static_cast<size_t>(step - plan.steps.begin()) < first) stored.unlogged = {};
  }
  for (auto step = plan.steps.begin() + static_cast<ptrdiff_t>(first); step != plan.steps.end();
       ++step) {
    auto* stored = context.journal.find_step(step->name);
    if (stored == nullptr || stored->status != StepStatus::Done) continue;
    context.check_unchanged(*stored, step->fingerprints);
    if (std::holds_alternative<plan::Transfer>(step->work)) {
      check_inputs_unchanged(context, *step, *stored);
      check_rows(context, step, plan.steps.end(), *stored);
    } else if (stored->fingerprints.size() != step->fingerprints.size()) {
      throw context.cannot_resume(fmt::format(
          "step {} has other {} than when it finished", stored->name,
          std::holds_alternative<plan::Ddl>(step->work) ? "statement groups" : "commands"));
    }
  }
  context.journal.state().is_superseded = false;
}

void drop_ledgers(Context& context, Databases& databases, const plan::Step& step) {
  for_leftovers(context, databases, step,
                [](Database& database, TargetResult& lists, uint32_t object) {
                  if (object != 0) pg::remove_object(database.session(), object);
                  drop_own_tables(database, lists);
                  database.release_names();
                });
}

void release_ledgers(Context& context, Databases& databases, const plan::Step& step) {
  const uint64_t run = context.journal.state().run;
  for_leftovers(context, databases, step,
                [&](Database& database, TargetResult& lists, uint32_t object) {
                  auto& session = database.session();
                  const bool keeps_any = !lists.kept_tables.empty();
                  TableState table{.ledger_object = object};
                  for (auto* names : {&lists.scratch_tables, &lists.kept_tables}) {
                    for (const auto& name : std::exchange(*names, {})) {
                      (is_ledger(session, name) ? table.ledger : table.work) = name;
                    }
                  }
                  if (const auto ledger = ledger_plan(run, step.name, table);
                      object != 0 || !table.ledger.empty()) {
                    keeps_any ? remove_entries(session, ledger) : release_ledger(database, ledger);
                  }
                  drop_own_tables(database, lists);
                });
}

}  // namespace convoy::run
