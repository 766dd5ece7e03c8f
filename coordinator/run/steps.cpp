#include "coordinator/run/steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "coordinator/run/command_step.h"
#include "coordinator/run/context/notify.h"
#include "coordinator/run/ddl_step.h"
#include "coordinator/run/prediction.h"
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
  const auto loggers = step.loggers();
  if (code == ExitCode::Failed) counts = {stored.counts};
  counts.resize(loggers.size());
  for (size_t i = 0; i < loggers.size(); ++i) {
    notify(context, *loggers[i], plan::Notify::Level::Low, "end", counts[i], code);
  }
}

void begin_step(Context& context, const plan::Step& step) {
  for (const auto* logger : step.loggers()) {
    context.log.detail(
        fmt::format("Convoy {} Operator Version {}", plan::name_of(logger->type), version()));
    for (const auto& sql : logger->logged_sql) context.record(*logger, "SQL: " + sql);
    context.trace(*logger, "the operator starts");
    notify(context, *logger, plan::Notify::Level::Low, "start");
  }
  for (const auto& note : step.notes) context.log.notice(note);
  for (const auto& note : step.dialect_notes) context.log.notice(note);
}

void run_step(Context& context, const plan::Step& step) {
  const auto* transfer = std::get_if<plan::Transfer>(&step.work);
  Databases databases(context, step);
  if (auto* stored = context.journal.find_step(step.name);
      stored != nullptr && stored->status == StepStatus::Done) {
    context.log.notice(
        fmt::format("Job step {} was done by an earlier run, and is skipped", step.name));
    if (transfer != nullptr) {
      log_totals(context, *transfer, *stored);
      release_ledgers(context, databases, step);
    }
    return;
  }
  context.control.rest();
  begin_step(context, step);
  context.before_step(step);
  auto code = ExitCode::Done;
  if (transfer != nullptr) {
    code = run_transfer_step(context, databases, step, *transfer);
  } else {
    const auto* ddl = std::get_if<plan::Ddl>(&step.work);
    ddl != nullptr ? run_ddl_step(context, databases, step, *ddl)
                   : run_command_step(context, step, std::get<plan::Commands>(step.work));
    auto& stored = context.journal.step(step.name);
    code = static_cast<ExitCode>(stored.exit_code);
    context.journal.finish_step(stored, stored.exit_code, [] {});
  }
  context.aftermath = {fmt::format("Step {} is done, and will not run again.", step.name)};
  if (const auto* access = step.access()) forget_emptied_targets(context, databases, *access);
  notify_end(context, step, code);
  if (code == ExitCode::Done) {
    context.log.detail(fmt::format("Job step {} completed successfully", step.name));
  } else {
    context.detail(*step.loggers()[0], "TPT19003 TPT Exit code set to 4.");
    context.log.detail(fmt::format("Job step {} terminated (status 4)", step.name));
  }
}

void log_step_failed(Context& context, const plan::Step& step, const Failure& failure) {
  context.needs_giving_up = dynamic_cast<const DeadEnd*>(&failure) != nullptr;
  context.outcome.failure = failure;
  context.log.notice(failure);
  notify_end(context, step, ExitCode::Failed);
  context.log.detail(fmt::format("Job step {} terminated (status 12)", step.name));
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

class Steps final : public program::Runtime {
 public:
  Steps(Context& context, const ScriptInput& script, const plan::JobPlan& plan,
        bool goes_on_after_failure)
      : context_(&context),
        script_(&script),
        plan_(&plan),
        goes_on_after_failure_(goes_on_after_failure) {}

  void run(const program::Instruction& instruction, program::Status& status) override {
    if (const auto* line = instruction.as<program::Notice>()) {
      return context_->log.info(line->text(status));
    }
    const auto& wanted = std::get<program::RunStep>(instruction.action);
    const auto& step = wanted.job
                           ? compile(wanted)
                           : *std::ranges::find(plan_->steps, wanted.name, &plan::Step::name);
    context_->log.enter_step(step.name);
    if (run_once(step)) return note_result(wanted, context_->journal.step(step.name), status);
    status.raise(static_cast<int>(ExitCode::Failed));
    if (!is_over_) stop(status);
  }

  void refuse(const Failure& failure, program::Status& status) override {
    context_->log.notice(context_->outcome.failure.emplace(failure));
    stop(status);
  }

  bool is_over() const { return is_over_; }

 private:
  void stop(program::Status& status) {
    is_over_ = false;
    status.exit_code = status.return_code = static_cast<int>(ExitCode::Failed);
  }

  // The plan has only predicted it.
  const plan::Step& compile(const program::RunStep& wanted) {
    const auto& step = compiled_.emplace_back(
        script_->compile(wanted, context_->journal.state().first_job_id).steps.at(0));
    std::ranges::copy_if(
        step.secrets, std::back_inserter(context_->secrets), [&](const auto& secret) {
          return !secret.empty() && std::ranges::count(context_->secrets, secret) == 0;
        });
    auto& outcomes = context_->outcome.steps;
    const auto place = outcomes.begin() + std::min(std::ssize(compiled_) - 1, std::ssize(outcomes));
    if (place == outcomes.end() || place->name != step.name) outcomes.erase(place, outcomes.end());
    outcomes.resize(std::max(outcomes.size(), compiled_.size()));
    outcomes[compiled_.size() - 1] = blank_outcome(step);
    return step;
  }

  // False if it fails, or has been given up.
  bool run_once(const plan::Step& step) {
    auto& context = *context_;
    const auto* stored = context.journal.find_step(step.name);
    if (stored != nullptr && stored->status == StepStatus::GivenUp) {
      context.log.notice(
          fmt::format("Job step {} failed in an earlier run with -n, and is skipped", step.name));
      return false;
    }
    const Stopwatch clock;
    const bool was_done = stored != nullptr && stored->status == StepStatus::Done;
    try {
      const std::shared_ptr<void> closes_pipes(nullptr,
                                               [&](auto) { context.close_pipes(step.name); });
      run_step(context, step);
      note_outcome(context, step, was_done ? Status::DoneEarlier : Status::Done, clock);
      return true;
    } catch (const Failure& failure) {
      log_step_failed(context, step, failure);
    } catch (const Stopped&) {
      log_step_failed(context, step, Failure("the job was told to stop"));
      goes_on_after_failure_ = false;
    }
    note_outcome(context, step, Status::Failed, clock);
    is_over_ = goes_on_after_failure_;
    if (!is_over_) return false;
    for (const auto& line : std::exchange(context.aftermath, {})) context.log.notice(line);
    context.journal.give_up_step(context.journal.step(step.name));
    return false;
  }

  Context* context_;
  const ScriptInput* script_;
  const plan::JobPlan* plan_;
  bool goes_on_after_failure_;
  bool is_over_ = true;
  std::deque<plan::Step> compiled_;
};

}  // namespace

StepOutcome blank_outcome(const plan::Step& step) {
  StepOutcome outcome{step.name};
  const auto* transfer = std::get_if<plan::Transfer>(&step.work);
  if (transfer == nullptr) return outcome;
  for (const auto& target : transfer->targets) {
    outcome.targets.push_back(
        {target.describe(), std::holds_alternative<plan::FileOutput>(target.output)});
  }
  outcome.reads_query = std::ranges::any_of(transfer->sources, [](const auto& source) {
    return !std::holds_alternative<plan::FileInput>(source.input);
  });
  return outcome;
}

Ending run_steps(Context& context, const ScriptInput& script, const plan::JobPlan& plan,
                 StepChoice choice) {
  check_finished_steps(context, plan, choice.first);
  auto program = script.read_program(context.journal.state());
  if (!program) {
    std::vector<std::string> names;
    for (size_t i = choice.first; i < plan.steps.size(); ++i) names.push_back(plan.steps[i].name);
    program = program::list_steps(std::move(names));
  }
  Steps steps(context, script, plan, choice.goes_on_after_failure);
  const auto status = program::interpret(*program, steps);
  if (steps.is_over()) context.aftermath.clear();
  if (status.exit_code != status.return_code) {
    context.outcome.chosen_exit_code = static_cast<ExitCode>(status.exit_code.value());
  }
  return {static_cast<ExitCode>(status.return_code), steps.is_over()};
}

}  // namespace convoy::run
