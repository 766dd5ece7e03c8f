#include "coordinator/run/context.h"

#include <fmt/core.h>

namespace convoy::run {

void Context::persist(const plan::Speaker& speaker, const plan::Access& access,
                      const std::function<void(pg::Connection&)>& work) const {
  for (auto left = restarts;;) {
    try {
      return work(database.open(access));
    } catch (const pg::Error& error) {
      // A first logon that fails is most likely a wrong address.
      const auto pause = error.fault_kind() != FaultKind::Fatal && database.has_reached(access)
                             ? left.take()
                             : std::nullopt;
      if (!pause) throw;
      say(speaker, fmt::format("{}; restart {} of {}", error.what(), left.used(), left.limit()));
      steering.sleep(*pause);
    }
  }
}

Failure Context::cannot_resume(const std::string& problem) const {
  return Failure("the job cannot be resumed: " + problem,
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
