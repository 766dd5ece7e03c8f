#pragma once

#include <functional>
#include "coordinator/run/context/databases.h"

namespace convoy::run {

// What is particular to one run of the scheduler.
struct StepHooks {
  // May throw; and completes the plan for the new attempt.
  std::function<schedule::Prepared(const schedule::Prepare&)> prepare;
  // Closes whatever sessions the step has besides those of its Databases. May throw.
  std::function<void(const schedule::LetGo&)> let_go;
  std::function<void(schedule::EndOfInput)> end_input;
  std::function<void(const schedule::Store&)> store = [](const auto&) {};
  std::function<void(const schedule::PassOver&)> pass_over;
  std::function<bool()> has_deadlock = [] { return false; };
  std::function<bool(size_t opened)> lacks_sessions = [](size_t) { return false; };
  std::function<void()> watch = [] {};  // May throw, which fails the step.
  std::function<void(const schedule::Announce&, const schedule::Progress& committed)> announce;
  std::function<void(schedule::WorkerId, const Written&)> written = [](auto, const auto&) {};
  // False if rows may be identical, which the direct path cannot deal with.
  std::function<bool(const Written&)> has_new_rows;
  // Unless it is empty, nothing is committed, and the step starts over on the staged path.
  std::function<std::string(const schedule::Progress& total)> obstacle_to_commit = [](const auto&) {
    return "";
  };
  std::function<std::string(std::string_view doing, const schedule::Progress& total,
                            const schedule::Progress& committed)>
      status;
  std::function<void(std::string_view doing, const schedule::Progress& total,
                     const schedule::Progress& committed)>
      progress = [](auto, const auto&, const auto&) {};
  // Throws Failure if there is no such Stream.
  std::function<schedule::Rate(const Request&)> change_rate;
};

// The thin loop around the scheduler: it feeds it what happens and carries out what it decides.
schedule::Finish drive(Context& context, launch::Workers& workers, Databases& databases,
                       schedule::Settings settings, const StepPlan& plan, const StepHooks& hooks);

}  // namespace convoy::run
