#include "coordinator/run/resume/unlogged.h"

#include <fmt/core.h>

#include "common/hash.h"

namespace convoy::run {
namespace {

// Calls `found` for each unlogged target in this database that is now empty.
void for_empty_targets(Context& context, Database& database, const plan::Access& access,
                       const std::function<void(StepState&, bool crashed)>& found) {
  for (auto& step : context.journal.state().steps) {
    const auto& [table, crash_mark] = step.unlogged;
    if (table.empty() || step.fingerprints[0].hash != hash_bytes(access.describe_place())) continue;
    auto& session = database.session();
    const bool exists = !session.run("SELECT to_regclass($1)", {table}).front().is_null(0);
    if (!exists || session.run(fmt::format("SELECT FROM {} LIMIT 1", table)).empty()) {
      found(step, exists && database.crash_mark() != crash_mark);
    }
  }
}

}  // namespace

void check_unlogged_targets(Context& context, Database& database, const plan::Access& access) {
  for_empty_targets(context, database, access, [&](const StepState& step, bool crashed) {
    if (!crashed) return;
    throw DeadEnd(
        fmt::format(
            "a crash of the server has emptied the unlogged table {}, which step {} had loaded",
            step.unlogged.table, step.name),
        fmt::format("start the job over after {}, or pass that step over with -s if its rows are "
                    "no longer needed",
                    context.give_up_command));
  });
}

void forget_emptied_targets(Context& context, Databases& databases, const plan::Access& access) {
  if (std::ranges::all_of(context.journal.state().steps,
                          [](const StepState& step) { return step.unlogged.table.empty(); })) {
    return;
  }
  databases.persist([&] {
    for_empty_targets(context, databases.open(access), access, [](StepState& step, bool crashed) {
      if (!crashed) step.unlogged = {};
    });
  });
}

}  // namespace convoy::run
