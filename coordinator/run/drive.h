#pragma once

#include "coordinator/run/load_report.h"
#include "coordinator/schedule/scheduler.h"

namespace convoy::run {

// The two actions of the scheduler that are particular to a step.
struct StepHooks {
  // May throw; and completes `plan` for the new attempt.
  std::function<schedule::Prepared(const schedule::Prepare&)> prepare;
  std::function<void(const schedule::Store&)> store;
};

// The thin loop around the scheduler: it feeds it what happens and carries out what it decides.
schedule::Finish drive(Context& context, schedule::Settings settings, const TargetPlan& plan,
                       const StepHooks& hooks, LoadReport& report);

}  // namespace convoy::run
