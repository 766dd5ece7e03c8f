#include "coordinator/run/resume/takeover.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/hash.h"
#include "common/pg/large_object.h"
#include "coordinator/journal/state_format.h"
#include "coordinator/run/resume/committed_rows.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/lost_files.h"
#include "coordinator/run/resume/same_input.h"
#include "coordinator/run/resume/superseding.h"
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

// Whether a step of the run may have made, moved or removed the input files of `step`.
bool handles_files_of(const JobState& run, const plan::JobPlan& plan, const plan::Step& step) {
  return std::ranges::any_of(plan.steps, [&](const plan::Step& other) {
    if (std::ranges::count(run.steps, other.name, &StepState::name) == 0) return false;
    const auto* transfer = std::get_if<plan::Transfer>(&other.work);
    if (transfer == nullptr) return std::holds_alternative<plan::Commands>(other.work);
    return &other < &step && std::ranges::any_of(transfer->targets, [](const auto& target) {
      return std::holds_alternative<plan::FileOutput>(target.output);
    });
  });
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
      return context_->log.notice(
          "note: the role may not write a large object, so only this machine can resume the job");
    }
    const auto objects = journal::list_state_objects(*session_);
    auto own = own_run(objects);
    auto& object = own.object;
    auto& state = own.run;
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
    // No job waits for its turn at one run while it holds another.
    claim.reset();
    if (may_change_run) {
      journal.replace(std::move(state));
    } else {
      journal.state() = std::move(state);
    }
    for (const auto& other : supersede_other_runs(*context_, objects)) {
      context_->log.notice(
          fmt::format("note: the run of this job that began as {} is unfinished, and is not this "
                      "one; to give it up: {}",
                      other.first_job_id, give_up_command(*database_, other.run)));
    }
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
      context_->log.notice(
          fmt::format("note: the run that began as {} has been finished or given up elsewhere; "
                      "this is a new one",
                      local.first_job_id));
    }
    context_->is_resumed = false;
    return {{}, journal::new_state(local.key, local.name, context_->log.job_id())};
  }

  bool is_same_job(const JobState& run) const {
    return has_our_key(run) || (run.signature == signature_ && run.role == role_);
  }
  bool has_our_key(const JobState& run) const { return run.key == context_->state_file.key(); }

  Likeness compare_input(const JobState& run, StepState& stored, const plan::JobPlan& plan,
                         const plan::Step& step) {
    const uint64_t watched = hash_of_watched(std::get<plan::Transfer>(step.work));
    if (watched != 0 || stored.watched != 0) {
      return watched == stored.watched ? Likeness::Same : Likeness::Other;
    }
    if (stored.status == StepStatus::Done || stored.result.is_publishing) {
      // Otherwise this is most likely another day's job, whose file has not come yet.
      if (find_missing_file(*context_, step)) {
        const bool is_explained = names_same_files(step, stored) &&
                                  (has_our_key(run) || handles_files_of(run, plan, step));
        return is_explained ? Likeness::Unknown : Likeness::Other;
      }
      const auto likeness = is_whole_input(*context_, step, stored);
      // One empty file is like any other.
      if (likeness == Likeness::Same && stored.splits.empty()) return Likeness::Unknown;
      // Files that are only converted may be written again; see `forget_lost_files`.
      const bool has_changed = likeness == Likeness::Unknown && step.access() != nullptr &&
                               find_changed_file(*context_, step, stored);
      return has_changed ? Likeness::Other : likeness;
    }
    auto likeness = Likeness::Unknown;
    for (const auto& table : stored.tables) {
      if (!table.is_with_journal || !stored.may_have_committed) continue;
      const auto ledger = ledger_plan(run.run, stored.name, table);
      const auto contents = read_ledger_if_any(*session_, ledger);
      if (!contents || catalog_xid_of(*session_, table.oids.at(0)) == 0) return Likeness::Other;
      const auto held = holds_splits(*context_, step, contents->committed_splits(),
                                     has_our_key(run) ? 0 : stored.inputs.size(), &stored);
      if (held == Likeness::Other) return held;
      if (held == Likeness::Same) likeness = held;
    }
    return likeness;
  }

  // Whether all that the run has done is what this job would do.
  bool fits(Candidate& candidate) {
    auto& run = candidate.run;
    const auto is_planned = [&](const StepState& stored) {
      return std::ranges::count(plan_->steps, stored.name, &plan::Step::name) > 0;
    };
    // The same words may name other tables for another role.
    if (run.is_over || !run.has_progress() || std::ranges::none_of(run.steps, is_planned) ||
        (run.role != role_ && !has_our_key(run))) {
      return false;
    }
    const auto plan = (*compile_)(run);
    respell(run, plan, here_);
    std::vector<std::pair<StepState*, const plan::Step*>> transfers;
    for (auto& stored : run.steps) {
      if (!stored.has_progress()) continue;
      const auto* step = step_like(stored, plan);
      if (step == nullptr) return false;
      if (std::holds_alternative<plan::Transfer>(step->work)) transfers.emplace_back(&stored, step);
    }
    for (const auto& [stored, step] : transfers) {
      const auto likeness = compare_input(run, *stored, plan, *step);
      if (likeness == Likeness::Other) return false;
      candidate.has_same_input |= likeness == Likeness::Same;
    }
    return candidate.has_same_input || is_same_job(run);
  }

  // True if nothing is left of it.
  bool clear_if_useless(Candidate other) {
    const bool is_useless =
        context_->state_file.is_abandoned(other.run.run) ||
        (!other.run.has_progress() && std::ranges::all_of(other.run.steps, [](const auto& step) {
          return step.tables.empty();
        }));
    const auto claim =
        is_useless ? claim_dead_run(*context_, other.object, other.run, {}) : nullptr;
    if (claim) give_up(*database_, other.object, other.run);
    return is_useless;
  }

  std::optional<Candidate> clear_and_choose(const std::vector<journal::StateObject>& objects,
                                            const JobState& own, std::shared_ptr<void>& claim) {
    const bool has_begun = std::ranges::any_of(plan_->steps, [&](const plan::Step& step) {
      const auto stored = std::ranges::find(own.steps, step.name, &StepState::name);
      return step.access() != nullptr && stored != own.steps.end() && stored->has_progress();
    });
    if (has_begun) return std::nullopt;
    std::vector<Candidate> fitting;
    for (const auto& object : objects) {
      const auto run = object.is_ours && object.run != own.run
                           ? journal::read_state_object(*session_, object)
                           : std::nullopt;
      if (!run || clear_if_useless({object, *run})) continue;
      if (Candidate candidate{object, *run}; fits(candidate)) {
        fitting.push_back(std::move(candidate));
      }
    }
    std::ranges::stable_sort(fitting, std::greater(), &Candidate::has_same_input);
    const auto chosen = std::ranges::find_if(fitting, [&](Candidate& candidate) {
      return (claim = claim_to_take_over(candidate)) != nullptr;
    });
    return chosen == fitting.end() ? std::nullopt : std::optional(std::move(*chosen));
  }

  std::shared_ptr<void> claim_to_take_over(Candidate& candidate) {
    const auto& steps = candidate.run.steps;
    // Any number of farms may watch one folder, so a live one is no twin.
    const bool is_twin =
        candidate.has_same_input &&
        std::ranges::all_of(steps, [](const auto& step) { return step.watched == 0; });
    // A run that was killed just now holds its lock for a moment longer. Waiting for that pays only
    // if work would otherwise be done twice.
    const bool is_patient = candidate.has_same_input || plan_->steps.size() > 1;
    auto claim = claim_dead_run(*context_, candidate.object, candidate.run,
                                is_patient ? Database::lock_patience : Milliseconds(0));
    if (claim || !is_twin) return claim;
    throw Failure(
        fmt::format("this input is already being loaded by the running job {}",
                    candidate.run.first_job_id),
        "if its machine is lost, the server notices within a minute; then run this job again");
  }

  JobState take_over(JobState run) {
    context_->state_file.remove_other(run);
    forget_lost_files(*context_, run, (*compile_)(run));
    run.owner = random_number();
    run.fixed_key.clear();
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
