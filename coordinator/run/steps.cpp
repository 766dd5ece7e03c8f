#include "coordinator/run/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/plan/input_files.h"
#include "coordinator/run/ddl_step.h"
#include "coordinator/run/load_report.h"
#include "coordinator/run/load_step.h"
#include "coordinator/run/own_tables.h"
#include "coordinator/version.h"

namespace convoy::run {
namespace {

const plan::Speaker& speaker_of(const plan::Step& step) {
  return std::visit([](const auto& work) -> const plan::Speaker& { return work.speaker; },
                    step.work);
}

// Passing over a finished step must not pass over tomorrow's file of the same name. A file that is
// gone is no loss: a later step may have moved it.
void check_inputs_unchanged(const Context& context, const StepState& stored,
                            const plan::Step& step) {
  const auto* load = std::get_if<plan::Load>(&step.work);
  if (load == nullptr || !load->source) return;
  std::vector<FileStamp> files;
  try {
    files = plan::list_input_files(load->source->input);
  } catch (const Failure&) {
    return;
  }
  std::map<std::string, FileStamp> loaded;
  for (const auto& file : stored.inputs) loaded[file.path] = file;
  for (const auto& file : files) {
    if (loaded[file.path] != file) {
      throw context.cannot_resume(fmt::format("{} is new or has changed since step {} finished",
                                              printable(file.path), step.name));
    }
  }
}

bool has_progress(const StepState& step) {
  return step.status == StepStatus::Done || step.may_have_committed || step.counts.read > 0 ||
         step.groups_done > 0;
}

void check_finished_steps(const Context& context, const plan::JobPlan& plan, size_t first) {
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
    if (std::holds_alternative<plan::Ddl>(step->work) &&
        stored.fingerprints.size() != step->fingerprints.size()) {
      throw context.cannot_resume(
          fmt::format("step {} has other statement groups than when it finished", stored.name));
    }
    check_inputs_unchanged(context, stored, *step);
  }
}

// Only after the step is stored as done, or a restart would find no ledger and do it again.
void drop_leftovers(Context& context, const plan::Step& step) {
  auto& stored = context.store.step(step.name);
  if (stored.scratch_tables.empty() && stored.error_tables.empty()) return;
  context.steering.clean_up(std::chrono::minutes(10), [&] {
    context.persist(speaker_of(step), step.access(), [&](pg::Connection&) {
      drop_own_tables(context.database, stored);
      context.database.release_names();
    });
  });
  stored.may_have_committed = !stored.scratch_tables.empty();
  if (stored.may_have_committed) {
    context.say(speaker_of(step),
                fmt::format("note: {} is in use, and is left for the next run to drop",
                            stored.scratch_tables[0]));
  }
}

ExitCode run_step(Context& context, const plan::Step& step) {
  if (const auto* stored = context.store.find_step(step.name);
      stored != nullptr && stored->status == StepStatus::Done) {
    context.log.say(
        fmt::format("Job step {} was done by an earlier run, and is skipped", step.name));
    if (const auto* load = std::get_if<plan::Load>(&step.work)) {
      say_totals(context, *load, stored->counts, stored->inputs.size());
    }
    drop_leftovers(context, step);
    return static_cast<ExitCode>(stored->exit_code);
  }
  context.steering.rest();
  const auto* load = std::get_if<plan::Load>(&step.work);
  context.log.say(fmt::format("Convoy {} Operator Version {}",
                              load == nullptr     ? "DDL"
                              : load->is_inserter ? "Inserter"
                                                  : "Load",
                              version()));
  for (const auto& note : step.notes) context.log.say(note);
  auto code = ExitCode::Done;
  if (load != nullptr) {
    code = run_load_step(context, step, *load);
  } else {
    run_ddl_step(context, step, std::get<plan::Ddl>(step.work));
    context.store.step(step.name).status = StepStatus::Done;
    context.store.save();
  }
  context.forget_emptied_targets(step.access());
  context.aftermath = {fmt::format("Step {} is done, and will not run again.", step.name)};
  drop_leftovers(context, step);
  if (code == ExitCode::Done) {
    context.log.say(fmt::format("Job step {} completed successfully", step.name));
  } else {
    context.say(speaker_of(step), "TPT19003 TPT Exit code set to 4.");
    context.log.say(fmt::format("Job step {} terminated (status 4)", step.name));
  }
  return code;
}

void say_step_failed(Context& context, const plan::Step& step, const Failure& failure) {
  context.needs_giving_up = failure.hint.find("twbrmcp") != std::string::npos;
  context.log.say(failure);
  context.log.say(fmt::format("Job step {} terminated (status 12)", step.name));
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
    if (const auto* stored = store.find_step(step.name);
        stored != nullptr && stored->status == StepStatus::GivenUp) {
      context.log.say(
          fmt::format("Job step {} failed in an earlier run with -n, and is skipped", step.name));
      highest = ExitCode::Failed;
      continue;
    }
    try {
      highest = std::max(highest, run_step(context, step));
      continue;
    } catch (const Failure& failure) {
      say_step_failed(context, step, failure);
    } catch (const Stopped&) {
      say_step_failed(context, step, Failure("the job was told to stop"));
      choice.goes_on_after_failure = false;
    }
    highest = ExitCode::Failed;
    if (!choice.goes_on_after_failure) {
      const auto& steps = store.state().steps;
      std::any_of(steps.begin(), steps.end(), has_progress) ? store.save() : store.remove();
      return highest;
    }
    for (const auto& line : std::exchange(context.aftermath, {})) context.log.say(line);
    if (auto& stored = store.step(step.name); stored.status != StepStatus::Done) {
      stored.status = StepStatus::GivenUp;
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
