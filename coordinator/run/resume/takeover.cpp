#include "coordinator/run/resume/takeover.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/hash.h"
#include "common/pg/large_object.h"
#include "coordinator/journal/state_format.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/lost_files.h"
#include "coordinator/run/resume/same_input.h"
#include "coordinator/run/resume/surroundings.h"

namespace convoy::run {
namespace {

const plan::Step* step_like(const StepState& stored, const plan::JobPlan& plan) {
  const auto step = std::ranges::find(plan.steps, stored.name, &plan::Step::name);
  if (step == plan.steps.end()) return nullptr;
  const auto [theirs, ours] = std::ranges::mismatch(stored.fingerprints, step->fingerprints);
  const bool must_be_whole =
      stored.status == StepStatus::Done || std::holds_alternative<plan::Transfer>(step->work);
  return ours == step->fingerprints.end() || (theirs == stored.fingerprints.end() && !must_be_whole)
             ? &*step
             : nullptr;
}

struct Candidate {
  journal::StateObject object;
  JobState run;
  bool has_same_input = false;  // Some of its committed rows are known to be of this job's input.
};

class Search {
 public:
  Search(Context& context, const plan::JobPlan& plan, const Compile& compile)
      : context_(&context),
        database_(&context.database),
        session_(&context.database.open(context.home.value())),
        plan_(&plan),
        compile_(&compile),
        here_{context.home.value().describe_server(), std::filesystem::current_path()},
        signature_(signature_of(plan, here_)) {
    const auto facts = session_->run(
        "SELECT session_user, NOT current_setting('transaction_read_only')::boolean AND "
        "has_function_privilege('lo_create(oid)', 'EXECUTE') AND "
        "has_function_privilege('lowrite(integer, bytea)', 'EXECUTE')");
    role_ = facts.front().text(0);
    can_write_ = facts.front().flag(1);
  }

  void run(DatabaseStorage& storage, bool may_change_run) {
    auto& journal = context_->journal;
    if (!can_write_) {
      return context_->log.say(
          "note: the role may not write a large object, so only this machine can resume the job");
    }
    const auto objects = journal::list_state_objects(*session_);
    auto [object, state, has_same_input] = own_run(objects);
    uint64_t stored_owner = state.owner;
    // Another job may have taken it over in between, and must not come back to it.
    if (state.run == journal.state().run && state.owner != journal.state().owner) {
      state.owner = random_number();
    }
    std::shared_ptr<void> claim;
    if (auto dead = clear_and_choose(objects, state, claim)) {
      if (!may_change_run) {
        throw Failure(
            fmt::format("this job has the unfinished run {}, which could not be seen before",
                        dead->run.first_job_id),
            "run the job again");
      }
      if (object.oid != 0) pg::remove_object(*session_, object.oid);
      object = dead->object;
      stored_owner = dead->run.owner;
      state = take_over(std::move(dead->run));
    }
    state.key = context_->state_file.key();
    state.script = journal.state().script;
    state.server = here_.server;
    state.folder = here_.folder;
    state.role = role_;
    state.signature = signature_;
    if (state.run != journal.state().run || state.owner != journal.state().owner) {
      database_->change_run(state.run, state.owner);
    }
    storage.attach(object, state.version, stored_owner);
    if (may_change_run) return journal.replace(std::move(state));
    journal.state() = std::move(state);
  }

 private:
  // What becomes of the state that this machine has.
  Candidate own_run(const std::vector<journal::StateObject>& objects) {
    const auto& local = context_->journal.state();
    const auto object = std::ranges::find(objects, local.run, &journal::StateObject::run);
    if (object != objects.end() && !object->is_ours) {
      throw DeadEnd(
          fmt::format("the job's unfinished run {} belongs to the role {}", local.first_job_id,
                      object->role),
          fmt::format("resume it as that role or a member of it, or give it up as one with: {}",
                      give_up_command(*database_, local.run)));
    }
    const auto stored =
        object == objects.end() ? std::nullopt : journal::read_state_object(*session_, *object);
    if (auto state = journal::reconcile(local, stored ? &*stored : nullptr);
        state && !state->is_over) {
      if (!stored) return {{}, std::move(*state)};
      respell(*state, *plan_, here_);
      return {*object, std::move(*state)};
    }
    if (local.has_effects()) {
      context_->log.say(
          fmt::format("note: the run that began as {} has been finished or given up elsewhere; "
                      "this is a new one",
                      local.first_job_id));
    }
    context_->is_resumed = false;
    return {{}, journal::new_state(local.key, local.name, context_->log.job_id())};
  }

  bool is_same_job(const JobState& run) const {
    return run.key == context_->state_file.key() ||
           (run.signature == signature_ && run.role == role_);
  }

  Likeness compare_input(const JobState& run, StepState& stored, const plan::Step& step) {
    const uint64_t watched = hash_of_watched(std::get<plan::Transfer>(step.work));
    if (watched != 0 || stored.watched != 0) {
      return watched == stored.watched ? Likeness::Same : Likeness::Other;
    }
    if (stored.status == StepStatus::Done || stored.result.is_publishing) {
      const auto likeness = is_whole_input(*context_, step, stored);
      // Files that are only converted may be written again; see `forget_lost_files`.
      const bool has_changed = likeness == Likeness::Unknown && step.access() != nullptr &&
                               find_changed_file(*context_, step, stored);
      return has_changed ? Likeness::Other : likeness;
    }
    auto likeness = Likeness::Unknown;
    for (const auto& table : stored.tables) {
      if (!table.is_with_journal || !stored.may_have_committed) continue;
      const auto ledger = ledger_plan(run.run, stored.name, table);
      const auto entries = read_ledger_if_any(*session_, ledger);
      if (!entries ||
          session_->run("SELECT FROM pg_class WHERE oid = $1", {table.oids.at(0)}).empty()) {
        return Likeness::Other;
      }
      likeness = std::min(
          likeness, holds_splits(*context_, step, committed_splits_of(*entries, ledger.stamp)));
    }
    return likeness;
  }

  // Whether all that the run has done is what this job would do.
  bool fits(Candidate& candidate) {
    auto& run = candidate.run;
    const auto has_step = [&](const StepState& stored) {
      return !stored.has_progress() ||
             std::ranges::count(plan_->steps, stored.name, &plan::Step::name) > 0;
    };
    // The same words may name other tables for another role.
    if (run.is_over || !run.has_progress() || !std::ranges::all_of(run.steps, has_step) ||
        (run.role != role_ && run.key != context_->state_file.key())) {
      return false;
    }
    const auto plan = (*compile_)(run.first_job_id);
    respell(run, plan, here_);
    std::vector<std::pair<StepState*, const plan::Step*>> transfers;
    for (auto& stored : run.steps) {
      if (!stored.has_progress()) continue;
      const auto* step = step_like(stored, plan);
      if (step == nullptr) return false;
      if (std::holds_alternative<plan::Transfer>(step->work)) transfers.emplace_back(&stored, step);
    }
    for (const auto& [stored, step] : transfers) {
      const auto likeness = compare_input(run, *stored, *step);
      if (likeness == Likeness::Other) return false;
      candidate.has_same_input |= likeness == Likeness::Same;
    }
    return candidate.has_same_input || is_same_job(run);
  }

  // True if nothing is left of it.
  bool clear_if_useless(const Candidate& other) {
    const bool is_useless =
        context_->state_file.is_abandoned(other.run.run) ||
        (!other.run.has_progress() && std::ranges::all_of(other.run.steps, [](const auto& step) {
          return step.tables.empty();
        }));
    const auto claim = is_useless ? claim_unchanged(other, {}) : nullptr;
    if (claim) give_up(*database_, other.object, other.run);
    return is_useless;
  }

  // Null if the run is alive, or has got on since its state was read.
  std::shared_ptr<void> claim_unchanged(const Candidate& other, Milliseconds patience) {
    auto claim = database_->claim_run(other.run.run, patience);
    const auto now = claim ? journal::read_state_object(*session_, other.object) : std::nullopt;
    const bool is_dead =
        now && now->version == other.run.version && !context_->state_file.is_running_here(*now);
    return is_dead ? claim : nullptr;
  }

  // Once this job has run, what a dead run's statements have prepared no longer holds. With no
  // input to know its own retry by, such a run is left to its own name.
  void supersede(Candidate& other) {
    const auto claim = claim_unchanged(other, {});
    if (!claim) return;
    // The step itself speaks of a table that is half loaded.
    if (!other.object.half_loaded.empty()) return;
    if (std::ranges::any_of(other.run.steps, [](const StepState& step) {
          return !step.splits.empty() || step.watched != 0 || step.is_half_done();
        })) {
      return context_->log.say(
          fmt::format("note: the run of this job that began as {} is unfinished, and is not this "
                      "one; to give it up: {}",
                      other.run.first_job_id, give_up_command(*database_, other.run.run)));
    }
    if (other.run.key == context_->state_file.key()) {
      return give_up(*database_, other.object, other.run);
    }
    other.run.signature = 0;
    journal::write_state_object(*session_, other.object, other.run);
  }

  std::optional<Candidate> clear_and_choose(const std::vector<journal::StateObject>& objects,
                                            const JobState& own, std::shared_ptr<void>& claim) {
    const bool has_begun = std::ranges::any_of(plan_->steps, [&](const plan::Step& step) {
      const auto stored = std::ranges::find(own.steps, step.name, &StepState::name);
      return step.access() != nullptr && stored != own.steps.end() && stored->has_progress();
    });
    if (has_begun) return std::nullopt;
    std::vector<Candidate> fitting;
    std::vector<Candidate> namesakes;
    for (const auto& object : objects) {
      const auto run = object.is_ours && object.run != own.run
                           ? journal::read_state_object(*session_, object)
                           : std::nullopt;
      if (!run || clear_if_useless({object, *run})) continue;
      if (is_same_job(*run) && run->has_effects() && !run->is_over) {
        namesakes.push_back({object, *run});
      }
      if (Candidate candidate{object, *run}; fits(candidate)) {
        fitting.push_back(std::move(candidate));
      }
    }
    std::ranges::stable_sort(fitting, std::greater(), &Candidate::has_same_input);
    const auto chosen = std::ranges::find_if(fitting, [&](const Candidate& candidate) {
      return (claim = claim_to_take_over(candidate)) != nullptr;
    });
    for (auto& other : namesakes) {
      if (chosen == fitting.end() || other.run.run != chosen->run.run) supersede(other);
    }
    return chosen == fitting.end() ? std::nullopt : std::optional(std::move(*chosen));
  }

  std::shared_ptr<void> claim_to_take_over(const Candidate& candidate) {
    const auto& steps = candidate.run.steps;
    // Any number of farms may watch one folder, and only a later step is at stake in a wait.
    const bool is_twin =
        candidate.has_same_input &&
        std::ranges::all_of(steps, [](const auto& step) { return step.watched == 0; });
    const bool is_patient = candidate.has_same_input || plan_->steps.size() > 1;
    auto claim = claim_unchanged(candidate, is_patient ? Database::lock_patience : Milliseconds(0));
    if (claim || !is_twin) return claim;
    throw Failure(
        fmt::format("this input is already being loaded by the running job {}",
                    candidate.run.first_job_id),
        "if its machine is lost, the server notices within a minute; then run this job again");
  }

  JobState take_over(JobState run) {
    context_->state_file.remove_other(run);
    forget_lost_files(*context_, run, (*compile_)(run.first_job_id));
    run.owner = random_number();
    run.mended_key.clear();
    context_->is_resumed = true;
    context_->give_up_command = give_up_command(*database_, run.run);
    return run;
  }

  Context* context_;
  Database* database_;
  pg::Connection* session_;
  const plan::JobPlan* plan_;
  const Compile* compile_;
  Surroundings here_;
  uint64_t signature_;
  std::string role_;
  bool can_write_ = false;
};

}  // namespace

void find_run(Context& context, DatabaseStorage& storage, const plan::JobPlan& plan,
              const Compile& compile, bool may_change_run) {
  context.retry(
      {"Job"}, [&] { return context.database.has_reached(context.home.value()); },
      [&] { Search(context, plan, compile).run(storage, may_change_run); });
}

}  // namespace convoy::run
