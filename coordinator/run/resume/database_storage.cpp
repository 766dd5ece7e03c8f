#include "coordinator/run/resume/database_storage.h"

#include "common/pg/large_object.h"

namespace convoy::run {

void DatabaseStorage::attach(journal::StateObject object, uint64_t version, uint64_t owner) {
  version_ = version;
  owner_ = owner;
  object_ = std::move(object);
  context_->journal.keep_in(*this);
  context_->database.on_open = [this] { check_still_ours(); };
}

// While the job had no session, others could only take it for dead.
void DatabaseStorage::check_still_ours() {
  auto& session = context_->database.session();
  const auto& state = context_->journal.state();
  const auto object = journal::find_state_object(session, state.run);
  const auto stored = object ? journal::read_state_object(session, *object) : std::nullopt;
  if (stored && stored->owner != state.owner &&
      (stored->owner != owner_ || stored->version != version_)) {
    throw Failure("another job has taken this run over while this one had no session",
                  "leave it to that job");
  }
  if ((stored ? stored->version : 0) < version_ && state.has_effects() && !is_removing_) {
    throw Failure(
        "the database no longer has this run as it was",
        "another job has finished it or given it up, or the server has lost commits; check "
        "the targets before you run the job again");
  }
  object_ = object.value_or(journal::StateObject());
}

void DatabaseStorage::with_session(const std::function<void(pg::Connection&)>& work) {
  const auto attempt = [&] { work(context_->database.open(context_->home.value())); };
  retries_ ? context_->retry(
                 {"Job"}, [] { return true; }, attempt)
           : attempt();
}

void DatabaseStorage::write(const JobState& state) {
  with_session([&](pg::Connection& session) {
    try {
      object_ = journal::write_state_object(session, object_, state);
    } catch (const pg::Error& error) {
      // The job's own DROP OWNED, or vacuumlo, has taken it. The session holds the run, so no
      // other job has.
      if (error.fields.sqlstate != "42704") throw;
      session.run("ROLLBACK");
      object_ = journal::write_state_object(session, {}, state);
    }
  });
  version_ = state.version;
  owner_ = state.owner;
}

void DatabaseStorage::remove() {
  if (object_.oid == 0) return;
  is_removing_ = true;
  with_session([&](pg::Connection& session) { pg::remove_object(session, object_.oid); });
  object_ = {};
}

}  // namespace convoy::run
