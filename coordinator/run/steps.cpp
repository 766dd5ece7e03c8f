#include "coordinator/run/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/run/command_step.h"
#include "coordinator/run/context/notify.h"
#include "coordinator/run/ddl_step.h"
#include "coordinator/run/resume/finished_steps.h"
#include "coordinator/run/resume/unlogged.h"
#include "coordinator/run/transfer/totals.h"
#include "coordinator/run/transfer/transfer_step.h"
#include "coordinator/version.h"

namespace convoy::run {
namespace {

using Status = StepOutcome::Status;

void notify_end(Context& context, const plan::Step& step, ExitCode code) {
  const auto& stored = context.journal.step(step.name);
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
  for (const auto& note : step.dialect_notes) context.log.say(note);
}

ExitCode run_step(Context& context, const plan::Step& step) {
  const auto* transfer = std::get_if<plan::Transfer>(&step.work);
  Databases databases(context, step);
  if (auto* stored = context.journal.find_step(step.name);
      stored != nullptr && stored->status == StepStatus::Done) {
    context.log.say(
        fmt::format("Job step {} was done by an earlier run, and is skipped", step.name));
    if (transfer != nullptr) {
      say_totals(context, *transfer, *stored);
      release_ledgers(context, databases, step);
    }
    return static_cast<ExitCode>(stored->exit_code);
  }
  context.steering.rest();
  begin_step(context, step);
  context.before_step(step);
  auto code = ExitCode::Done;
  if (transfer != nullptr) {
    code = run_transfer_step(context, databases, step, *transfer);
  } else {
    const auto* ddl = std::get_if<plan::Ddl>(&step.work);
    ddl != nullptr ? run_ddl_step(context, databases, step, *ddl)
                   : run_command_step(context, step, std::get<plan::Commands>(step.work));
    context.journal.finish_step(context.journal.step(step.name), 0, [] {});
  }
  context.aftermath = {fmt::format("Step {} is done, and will not run again.", step.name)};
  if (const auto* access = step.access()) forget_emptied_targets(context, databases, *access);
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
  const auto* stored = context.journal.find_step(step.name);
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

Ending run_steps(Context& context, const plan::JobPlan& plan, StepChoice choice) {
  auto& journal = context.journal;
  check_finished_steps(context, plan, choice.first);
  auto highest = ExitCode::Done;
  for (size_t i = choice.first; i < plan.steps.size(); ++i) {
    const auto& step = plan.steps[i];
    context.log.enter_step(step.name);
    const auto* stored = journal.find_step(step.name);
    if (stored != nullptr && stored->status == StepStatus::GivenUp) {
      context.log.say(
          fmt::format("Job step {} failed in an earlier run with -n, and is skipped", step.name));
      highest = ExitCode::Failed;
      continue;
    }
    const Stopwatch clock;
    const bool was_done = stored != nullptr && stored->status == StepStatus::Done;
    try {
      const std::shared_ptr<void> closes_pipes(nullptr,
                                               [&](auto) { context.close_pipes(step.name); });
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
    if (!choice.goes_on_after_failure) return {highest, false};
    for (const auto& line : std::exchange(context.aftermath, {})) context.log.say(line);
    journal.give_up_step(journal.step(step.name));
  }
  context.aftermath.clear();
  return {highest, true};
}

}  // namespace convoy::run
