#include "coordinator/journal/journal.h"

#include "common/hash.h"
#include "common/messages/codec.h"

namespace convoy::journal {
namespace {

void note_groups(StepState& step, const std::vector<Fingerprint>& fingerprints, size_t done,
                 bool is_next_in_doubt) {
  step.groups_done = static_cast<uint32_t>(done);
  step.may_have_committed = is_next_in_doubt;
  step.transaction = 0;
  // The first is the database's.
  step.fingerprints = fingerprints;
  step.fingerprints.resize(1 + done + (is_next_in_doubt ? 1 : 0));
}

}  // namespace

StepState* Journal::find_step(const std::string& name) {
  const auto found = std::ranges::find(state_.steps, name, &StepState::name);
  return found == state_.steps.end() ? nullptr : &*found;
}

StepState& Journal::step(const std::string& name) {
  auto* found = find_step(name);
  return found != nullptr ? *found : state_.steps.emplace_back(StepState{name});
}

// The local copy follows, so that it never names a version that the database does not have.
void Journal::save() {
  if (database_ != nullptr && in_database_ != hash_bytes(encode(state_))) {
    in_database_.reset();
    ++state_.version;
    try {
      database_->write(state_);
    } catch (...) {
      --state_.version;
      save_locally();
      throw;
    }
    in_database_ = hash_bytes(encode(state_));
  }
  save_locally();
}

void Journal::save_locally() {
  const uint64_t hash = hash_bytes(encode(state_));
  if (in_local_ == hash) return;
  local_->write(state_);
  in_local_ = hash;
}

void Journal::replace(JobState state) {
  state_ = std::move(state);
  state_.has_progress() ? save() : local_->remove();
}

void Journal::begin_transfer() { save(); }

// So that a ledger that has gone missing is noticed.
void Journal::before_commit(StepState& step, bool is_changed) {
  if (!std::exchange(step.may_have_committed, true) || is_changed || !in_database_) save();
}

void Journal::note_counts() { save_locally(); }

void Journal::finish_pass(StepState& step, const PassEnd& end) {
  save();
  end.keep_bad_records();
  // Once the ledgers are cleared, the error files could be cut back but not written again.
  step.passes.error_files.clear();
  save();
  // The files go first, since the ledgers are what keeps them from loading again.
  end.archive();
  end.clear_ledgers();
  step.may_have_committed = false;
  end.forget_claims();
  save();
}

void Journal::begin_publishing(StepState& step) {
  step.result.is_publishing = true;
  save();
}

void Journal::publish(const std::function<void(const Action&)>& give_names) {
  give_names([this] { save(); });
}

void Journal::commit_group(StepState& step, const std::vector<Fingerprint>& fingerprints,
                           uint64_t transaction, const Action& commit) {
  note_groups(step, fingerprints, step.groups_done, true);
  step.transaction = transaction;
  save();
  commit();
  settle_groups(step, fingerprints, step.groups_done + 1);
}

void Journal::settle_groups(StepState& step, const std::vector<Fingerprint>& fingerprints,
                            size_t done) {
  note_groups(step, fingerprints, done, false);
  save();
}

bool Journal::run_command(StepState& step, const std::vector<Fingerprint>& fingerprints,
                          const std::function<bool()>& run) {
  step.may_have_committed = true;
  save();
  const bool is_done = run();
  step.may_have_committed = false;
  step.groups_done += is_done ? 1 : 0;
  step.fingerprints.assign(fingerprints.begin(), fingerprints.begin() + step.groups_done);
  save();
  return is_done;
}

// Without its ledgers, a step that is not yet saved as done would be loaded again.
void Journal::finish_step(StepState& step, uint8_t exit_code, const Action& drop_ledgers) {
  step.status = StepStatus::Done;
  step.exit_code = exit_code;
  step.may_have_committed = step.result.is_publishing = false;
  step.passes = {};
  save();
  drop_ledgers();
}

void Journal::settle_step(const Action& drop) {
  save();
  drop();
}

void Journal::give_up_step(StepState& step) {
  if (step.status != StepStatus::Done) step.status = StepStatus::GivenUp;
  save();
}

void Journal::suspend() {
  try {
    state_.has_progress() ? save() : forget();
  } catch (const Failure&) {
    // What is stored already is safe to go on from; this would only have added to it.
  }
}

void Journal::leave_half_done() {
  std::erase_if(state_.steps, std::not_fn(&StepState::is_half_done));
  state_.is_over = true;
  save();
}

// The database goes last: as long as it has the run, a retry finds it from anywhere.
void Journal::forget() {
  in_database_ = in_local_ = std::nullopt;
  local_->remove();
  if (database_ != nullptr) database_->remove();
}

std::optional<JobState> reconcile(const JobState& local, const JobState* in_database) {
  if (in_database == nullptr) return local.version == 0 ? std::optional(local) : std::nullopt;
  if (local.version != in_database->version || local.owner != in_database->owner) {
    return *in_database;
  }
  auto state = local;
  state.is_superseded |= in_database->is_superseded;
  return state;
}

}  // namespace convoy::journal
