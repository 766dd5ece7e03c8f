#include "coordinator/run/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/run/command_step.h"
#include "coordinator/run/context/notify.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/ddl_step.h"
#include "coordinator/run/transfer/sources.h"
#include "coordinator/run/transfer/totals.h"
#include "coordinator/run/transfer/transfer_step.h"
#include "coordinator/version.h"

namespace convoy::run {
namespace {

using Status = StepOutcome::Status;

bool has_progress(const StepState& step) {
  return step.status == StepStatus::Done || step.may_have_committed || step.counts.read > 0 ||
         step.groups_done > 0 || step.result.is_publishing || !step.passes.targets.empty();
}

void check_finished_steps(Context& context, const plan::JobPlan& plan, size_t first) {
  for (const auto& stored : context.store.state().steps) {
    const auto step = std::find_if(plan.steps.begin(), plan.steps.end(),
                                   [&](const plan::Step& s) { return s.name == stored.name; });
    if (step == plan.steps.end() && has_progress(stored)) {
      throw context.cannot_resume(
          fmt::format("step {} has done work, and the script no longer has it", stored.name));
    }
    if (stored.status != StepStatus::Done ||
        static_cast<size_t>(step - plan.steps.begin()) < first) {
      continue;
    }
    context.check_unchanged(stored, step->fingerprints);
    if (const auto* transfer = std::get_if<plan::Transfer>(&step->work)) {
      check_inputs_unchanged(context, stored, *transfer);
    } else if (stored.fingerprints.size() != step->fingerprints.size()) {
      throw context.cannot_resume(fmt::format(
          "step {} has other {} than when it finished", stored.name,
          std::holds_alternative<plan::Ddl>(step->work) ? "statement groups" : "commands"));
    }
  }
}

// A state may hold the result of a step with one source and one target in the step's own fields.
void complete_result(StepState& stored) {
  if (!stored.result.targets.empty()) return;
  stored.result.sources = {{stored.counts, stored.inputs.size()}};
  stored.result.targets = {{.counts = stored.counts,
                            .scratch_tables = std::exchange(stored.scratch_tables, {}),
                            .error_tables = std::exchange(stored.error_tables, {})}};
}

// Only after the step is stored as done, or a restart would find no ledger and do it again.
void drop_leftovers(Context& context, const plan::Step& step, const plan::Transfer& transfer) {
  auto& stored = context.store.step(step.name);
  Databases databases(context, step);
  stored.may_have_committed = false;
  for (size_t i = 0; i < std::min(transfer.targets.size(), stored.result.targets.size()); ++i) {
    const auto* table = std::get_if<plan::TableOutput>(&transfer.targets[i].output);
    auto& lists = stored.result.targets[i];
    if (table == nullptr ||
        (lists.scratch_tables.empty() && lists.error_tables.empty() && lists.kept_tables.empty())) {
      continue;
    }
    const bool others_remain = std::exchange(stored.may_have_committed, true);
    context.steering.clean_up(std::chrono::minutes(10), [&] {
      databases.persist([&] {
        auto& database = databases.open(table->access);
        drop_own_tables(database, lists);
        database.release_names();
      });
    });
    stored.may_have_committed = others_remain || !lists.scratch_tables.empty();
    if (lists.scratch_tables.empty()) continue;
    context.say(transfer.targets[i].speaker,
                fmt::format("note: {} is in use, and is left for the next run to drop",
                            lists.scratch_tables[0]));
  }
}

void drop_leftovers(Context& context, const plan::Step& step) {
  if (const auto* transfer = std::get_if<plan::Transfer>(&step.work)) {
    return drop_leftovers(context, step, *transfer);
  }
  auto& stored = context.store.step(step.name);
  const auto* ddl = std::get_if<plan::Ddl>(&step.work);
  if (ddl == nullptr || stored.scratch_tables.empty()) return;
  context.steering.clean_up(std::chrono::minutes(10), [&] {
    context.persist(ddl->speaker, ddl->access,
                    [&](pg::Connection&) { drop_own_tables(context.database, stored); });
  });
}

void notify_end(Context& context, const plan::Step& step, ExitCode code) {
  const auto& stored = context.store.step(step.name);
  std::vector<Counts> counts;
  for (const auto& target : stored.result.targets) counts.push_back(target.counts);
  for (const auto& source : stored.result.sources) counts.push_back(source.counts);
  const auto speakers = step.speakers();
  if (code == ExitCode::Failed) counts = {stored.counts};
  counts.resize(speakers.size());
  for (size_t i = 0; i < speakers.size(); ++i) {
    notify(context, *speakers[i], plan::Notify::Level::Low, "end", counts[i], code);
  }
}

void begin_step(Context& context, const plan::Step& step) {
  for (const auto* speaker : step.speakers()) {
    context.log.recite(
        fmt::format("Convoy {} Operator Version {}", plan::name_of(speaker->type), version()));
    for (const auto& sql : speaker->logged_sql) context.record(*speaker, "SQL: " + sql);
    context.trace(*speaker, "the operator starts");
    notify(context, *speaker, plan::Notify::Level::Low, "start");
  }
  for (const auto& note : step.notes) context.log.say(note);
}

ExitCode run_step(Context& context, const plan::Step& step) {
  const auto* transfer = std::get_if<plan::Transfer>(&step.work);
  if (auto* stored = context.store.find_step(step.name);
      stored != nullptr && stored->status == StepStatus::Done) {
    context.log.say(
        fmt::format("Job step {} was done by an earlier run, and is skipped", step.name));
    if (transfer != nullptr) {
      complete_result(*stored);
      say_totals(context, *transfer, *stored);
    }
    drop_leftovers(context, step);
    return static_cast<ExitCode>(stored->exit_code);
  }
  context.steering.rest();
  begin_step(context, step);
  auto code = ExitCode::Done;
  if (transfer != nullptr) {
    code = run_transfer_step(context, step, *transfer);
  } else {
    const auto* ddl = std::get_if<plan::Ddl>(&step.work);
    ddl != nullptr ? run_ddl_step(context, step, *ddl)
                   : run_command_step(context, step, std::get<plan::Commands>(step.work));
    context.store.step(step.name).status = StepStatus::Done;
    context.store.save();
  }
  if (const auto* access = step.access()) context.forget_emptied_targets(*access);
  context.aftermath = {fmt::format("Step {} is done, and will not run again.", step.name)};
  drop_leftovers(context, step);
  notify_end(context, step, code);
  if (code == ExitCode::Done) {
    context.log.recite(fmt::format("Job step {} completed successfully", step.name));
  } else {
    context.recite(*step.speakers()[0], "TPT19003 TPT Exit code set to 4.");
    context.log.recite(fmt::format("Job step {} terminated (status 4)", step.name));
  }
  return code;
}

void say_step_failed(Context& context, const plan::Step& step, const Failure& failure) {
  context.needs_giving_up = dynamic_cast<const DeadEnd*>(&failure) != nullptr;
  context.outcome.failure = failure;
  context.log.say(failure);
  notify_end(context, step, ExitCode::Failed);
  context.log.recite(fmt::format("Job step {} terminated (status 12)", step.name));
}

// An unfinished step has one count for all its tables, and that goes to the first.
void note_outcome(Context& context, const plan::Step& step, Status status, const Stopwatch& clock) {
  auto& outcome = context.step_outcome();
  outcome.status = status;
  outcome.seconds = clock.seconds();
  const auto* stored = context.store.find_step(step.name);
  if (stored == nullptr || outcome.targets.empty()) return;
  if (stored->status != StepStatus::Done) {
    auto& counts = outcome.targets[0].counts;
    if (stored->may_have_committed) counts = stored->counts;
    for (const auto& earlier : stored->passes.targets) counts += earlier;
    return;
  }
  for (size_t i = 0; i < std::min(outcome.targets.size(), stored->result.targets.size()); ++i) {
    outcome.targets[i].counts = stored->result.targets[i].counts;
  }
}

}  // namespace

ExitCode run_steps(Context& context, const plan::JobPlan& plan, StepChoice choice) {
  auto& store = context.store;
  check_finished_steps(context, plan, choice.first);
  for (size_t i = 0; i < choice.first; ++i) {
    if (auto* stored = store.find_step(plan.steps[i].name)) stored->unlogged = {};
  }
  auto highest = ExitCode::Done;
  for (size_t i = choice.first; i < plan.steps.size(); ++i) {
    const auto& step = plan.steps[i];
    context.log.enter_step(step.name);
    const auto* stored = store.find_step(step.name);
    if (stored != nullptr && stored->status == StepStatus::GivenUp) {
      context.log.say(
          fmt::format("Job step {} failed in an earlier run with -n, and is skipped", step.name));
      highest = ExitCode::Failed;
      continue;
    }
    const Stopwatch clock;
    const bool was_done = stored != nullptr && stored->status == StepStatus::Done;
    try {
      highest = std::max(highest, run_step(context, step));
      note_outcome(context, step, was_done ? Status::DoneEarlier : Status::Done, clock);
      continue;
    } catch (const Failure& failure) {
      say_step_failed(context, step, failure);
    } catch (const Stopped&) {
      say_step_failed(context, step, Failure("the job was told to stop"));
      choice.goes_on_after_failure = false;
    }
    note_outcome(context, step, Status::Failed, clock);
    highest = ExitCode::Failed;
    if (!choice.goes_on_after_failure) {
      const auto& steps = store.state().steps;
      std::any_of(steps.begin(), steps.end(), has_progress) ? store.save() : store.remove();
      return highest;
    }
    for (const auto& line : std::exchange(context.aftermath, {})) context.log.say(line);
    if (auto& failed = store.step(step.name); failed.status != StepStatus::Done) {
      failed.status = StepStatus::GivenUp;
    }
    store.save();
  }
  context.aftermath.clear();
  for (const auto& stored : store.state().steps) {
    if (stored.status == StepStatus::Done || !stored.may_have_committed) continue;
    context.log.say(
        fmt::format("Step {} is left half done, with {} rows committed, and cannot be resumed. "
                    "Before it is run again, remove them and run: {}",
                    stored.name, stored.counts.applied, context.give_up_command));
  }
  store.remove();
  return highest;
}

}  // namespace convoy::run
