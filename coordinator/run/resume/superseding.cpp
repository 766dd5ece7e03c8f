#include "coordinator/run/resume/superseding.h"

#include "coordinator/run/resume/dead_runs.h"

namespace convoy::run {

std::shared_ptr<void> claim_dead_run(Context& context, const journal::StateObject& object,
                                     JobState& run, Milliseconds patience) {
  auto claim = context.database.claim_run(run.run, patience);
  const auto now =
      claim ? journal::read_state_object(context.database.session(), object) : std::nullopt;
  if (!now || now->version != run.version || context.state_file.is_running_here(*now)) {
    return nullptr;
  }
  run.is_superseded = now->is_superseded;
  return claim;
}

std::vector<JobState> supersede_other_runs(Context& context,
                                           const std::vector<journal::StateObject>& objects) {
  const auto& own = context.journal.state();
  auto& session = context.database.session();
  std::vector<JobState> with_loads;
  for (const auto& object : objects) {
    auto other = object.is_ours && object.run != own.run
                     ? journal::read_state_object(session, object)
                     : std::nullopt;
    if (!other || !other->has_effects() || other->is_over ||
        (other->key != own.key && (other->signature != own.signature || other->role != own.role))) {
      continue;
    }
    const auto claim = claim_dead_run(context, object, *other, {});
    if (!claim) continue;
    const bool has_loads = std::ranges::any_of(other->steps, [](const StepState& step) {
      return !step.splits.empty() || step.watched != 0;
    });
    const bool is_half_loaded = std::ranges::any_of(other->steps, &StepState::is_half_done);
    if (!has_loads && !is_half_loaded && other->key == own.key) {
      give_up(context.database, object, *other);
      continue;
    }
    // Any run of the script would fit it, and would pass over statements that it needs.
    if (!has_loads) other->signature = 0;
    other->is_superseded = true;
    // Its version stays, since a retry may be about to take it over.
    journal::write_state_object(session, object, *other);
    // The step itself speaks of a table that is half loaded.
    if (has_loads && object.half_loaded.empty()) with_loads.push_back(std::move(*other));
  }
  return with_loads;
}

}  // namespace convoy::run
