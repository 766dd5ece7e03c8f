#include "coordinator/run/ending.h"

#include <fmt/core.h>

#include "coordinator/launch/stop_signals.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/superseding.h"

namespace convoy::run {
namespace {

constexpr Seconds suspend_patience{10};
constexpr std::chrono::minutes forget_patience{10};

}  // namespace

std::vector<std::string> suspend_run(Context& context, const std::string& command) {
  const bool is_resumable = context.outcome.is_resumable = context.journal.state().has_progress();
  try {
    context.control.clean_up(suspend_patience, [&] { context.journal.suspend(); });
  } catch (const Stopped&) {
    // What is stored already is safe to go on from.
  }
  std::vector<std::string> lines;
  if (!context.needs_giving_up && (is_resumable || !context.aftermath.empty())) {
    lines.push_back((is_resumable ? "To resume the job:  " : "To run it again:    ") + command);
  }
  if (is_resumable) lines.push_back("To give it up:      " + context.give_up_command);
  return lines;
}

bool is_stopped_when_done(Context& context, ExitCode code) {
  if (code == ExitCode::Failed || !launch::stop_request()) return false;
  context.log.notice(context.outcome.failure.emplace(
      "the job was told to stop just as it was done; running it again repeats nothing"));
  return true;
}

bool leave_half_done_steps(Context& context) {
  bool has_any = false;
  for (const auto& step : context.journal.state().steps) {
    if (!step.is_half_done()) continue;
    has_any = true;
    context.log.notice(
        fmt::format("Step {} is left half done, with {} rows committed. Running it again on the "
                    "same input finishes it. For other input, first remove them and run: {}",
                    step.name, step.counts.applied, context.give_up_command));
  }
  if (has_any) context.journal.leave_half_done();
  return has_any;
}

void forget_run(Context& context) {
  std::string trouble;
  try {
    return context.control.clean_up(forget_patience, [&] {
      // A run that has died while this one ran.
      if (context.journal.is_in_database() && context.outcome.steps.size() > 1) {
        context.retry(
            {"Job"}, [] { return true; },
            [&] {
              supersede_other_runs(context, journal::list_state_objects(
                                                context.database.open(context.home.value())));
            });
      }
      context.journal.forget();
    });
  } catch (const Failure& failure) {
    trouble = failure.what();
  } catch (const Stopped&) {
    trouble = "the job was told to stop";
  }
  const uint64_t run = context.journal.state().run;
  context.state_file.mark_abandoned(run);
  context.log.notice(
      fmt::format("warning: the database may still have this run as unfinished: {}\n"
                  "Before the job runs on another machine, run: {}",
                  trouble, give_up_command(context.database, run)));
}

}  // namespace convoy::run
