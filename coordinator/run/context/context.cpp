#include "coordinator/run/context/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/stores/archives/member_path.h"
#include "coordinator/run/context/log_on.h"

namespace convoy::run {

PipeSpool& Context::pipe(const std::string& step, const std::string& path) {
  if (const auto named = split_member_path(path)) {
    return pipes.try_emplace({step, path}, pipe(step, named->archive), named->member).first->second;
  }
  return pipes.try_emplace({step, path}, path, state_file.scratch_folder()).first->second;
}

void Context::retry(const plan::Logger& logger, const std::function<bool()>& has_reached,
                    const std::function<void()>& work) const {
  std::optional<schedule::LogonWait> wait;
  for (auto left = restarts;;) {
    try {
      return work();
    } catch (const pg::Error& error) {
      if (error.fault_kind() == FaultKind::ServerBusy) {
        database.let_go();
        if (!wait) wait = logon_wait(database.tenacity());
        if (pause_after_refusal(*wait, error, control.waiting())) continue;
      }
      const auto pause =
          error.fault_kind() != FaultKind::Fatal && has_reached() ? left.take() : std::nullopt;
      if (!pause) throw;
      notice(logger, fmt::format("{}; restart {} of {}", error.what(), left.used(), left.limit()));
      control.sleep(*pause);
    }
  }
}

DeadEnd Context::cannot_resume(const std::string& problem) const {
  return DeadEnd("the job cannot be resumed: " + problem,
                 "put that back and run the job again, or give up the unfinished run with: " +
                     give_up_command);
}

void Context::check_unchanged(const StepState& stored,
                              const std::vector<Fingerprint>& current) const {
  for (size_t i = 0; i < std::min(stored.fingerprints.size(), current.size()); ++i) {
    if (stored.fingerprints[i].hash == current[i].hash) continue;
    throw cannot_resume(fmt::format("in step {}, {} has changed since work was committed",
                                    stored.name, current[i].part));
  }
}

}  // namespace convoy::run
