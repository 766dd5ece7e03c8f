#include "coordinator/run/context/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "coordinator/run/context/log_on.h"

namespace convoy::run {

void Context::retry(const plan::Speaker& speaker, const std::function<bool()>& has_reached,
                    const std::function<void()>& work) const {
  std::optional<schedule::LogonWait> wait;
  for (auto left = restarts;;) {
    try {
      return work();
    } catch (const pg::Error& error) {
      if (error.fault_kind() == FaultKind::ServerBusy) {
        database.let_go();
        if (!wait) wait = logon_wait(database.tenacity());
        if (pause_after_refusal(*wait, error, steering.waiting())) continue;
      }
      const auto pause =
          error.fault_kind() != FaultKind::Fatal && has_reached() ? left.take() : std::nullopt;
      if (!pause) throw;
      say(speaker, fmt::format("{}; restart {} of {}", error.what(), left.used(), left.limit()));
      steering.sleep(*pause);
    }
  }
}

void Context::persist(const plan::Speaker& speaker, const plan::Access& access,
                      const std::function<void(pg::Connection&)>& work) const {
  retry(
      speaker, [&] { return database.has_reached(access); }, [&] { work(database.open(access)); });
}

namespace {

// Calls `found` for each unlogged target in this database that is now empty.
void for_empty_targets(const Context& context, const plan::Access& access,
                       const std::function<void(StepState&, bool crashed)>& found) {
  for (auto& step : context.store.state().steps) {
    const auto& [table, crash_mark] = step.unlogged;
    if (table.empty() || step.fingerprints[0].hash != hash_bytes(access.describe_place())) continue;
    auto& session = context.database.session();
    const bool exists = !session.run("SELECT to_regclass($1)", {table}).front().is_null(0);
    if (!exists || session.run(fmt::format("SELECT FROM {} LIMIT 1", table)).empty()) {
      found(step, exists && context.database.crash_mark() != crash_mark);
    }
  }
}

}  // namespace

void Context::check_unlogged_targets(const plan::Access& access) const {
  for_empty_targets(*this, access, [&](const StepState& step, bool crashed) {
    if (!crashed) return;
    throw DeadEnd(
        fmt::format(
            "a crash of the server has emptied the unlogged table {}, which step {} had loaded",
            step.unlogged.table, step.name),
        fmt::format("start the job over after {}, or pass that step over with -s if its rows are "
                    "no longer needed",
                    give_up_command));
  });
}

void Context::forget_emptied_targets(const plan::Access& access) const {
  const auto& steps = store.state().steps;
  if (std::all_of(steps.begin(), steps.end(),
                  [](const StepState& step) { return step.unlogged.table.empty(); })) {
    return;
  }
  persist({"Job"}, access, [&](pg::Connection&) {
    for_empty_targets(*this, access, [](StepState& step, bool crashed) {
      if (!crashed) step.unlogged = {};
    });
  });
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
