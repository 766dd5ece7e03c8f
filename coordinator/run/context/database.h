#pragma once

#include <optional>
#include <set>

#include "coordinator/catalog/names.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/run/context/lock_watch.h"

namespace convoy::run {

// The coordinator's own session. Its advisory locks say that the job and its run are alive, and
// which attempt is the current one.
class Database {
 public:
  // A killed job's backend takes up to a second to notice.
  static constexpr Milliseconds lock_patience{1500};

  struct Identity {
    std::string job_key;  // Empty if the job may run several times at once, on other inputs.
    uint64_t run = 0;
    uint64_t owner = 0;                           // As in JobState.
    std::optional<std::vector<Setting>> sandbox;  // Replaces every logon.
    uint32_t seat = 0;  // Tells apart the sessions that one coordinator has open together.
    // Gives the sessions in place of a logon, in a dry run and outside any job.
    std::function<pg::Connection&(const plan::Access&)> lend;
  };
  Database(Identity identity, Waiting waiting)
      : identity_(std::move(identity)), waiting_(std::move(waiting)) {}

  // For a step that needs a further database. `seat` is not 0.
  Database fellow(uint32_t seat) const {
    return {{identity_.job_key, identity_.run, identity_.owner, identity_.sandbox, seat,
             identity_.lend},
            waiting_};
  }

  // Opens the session unless it is open, well, and for this same access.
  pg::Connection& open(const plan::Access& access);
  // Called whenever it has been opened anew, before it acts for the run. May throw.
  std::function<void()> on_open;
  // Goes on for another run, which is new or has been claimed.
  void change_run(uint64_t run, uint64_t owner);
  // As `open` left it.
  pg::Connection& session() { return lent_ != nullptr ? *lent_ : session_.value(); }
  // Whether this access has worked before, so that a failure to log on is worth a restart.
  bool has_reached(const plan::Access& access) const {
    return reached_.contains(access.describe_place());
  }
  // Another session of this run, for the coordinator itself. If the server is full, the caller must
  // `let_go` before it waits.
  pg::Connection open_member(const std::vector<Setting>& settings = {});
  // Closes the session, with the same effect as losing it.
  void let_go();
  // Of the access that was opened last.
  const plan::Tenacity& tenacity() const { return access_.tenacity; }
  // All that a worker needs to open a session just like this one.
  const Logon& resolved_logon() const { return resolved_; }
  // Whether that names the server by a way that only this machine has.
  bool is_local() const;
  catalog::MissingSchema missing_schema() const {
    return identity_.sandbox ? catalog::MissingSchema::Create : catalog::MissingSchema::Leave;
  }

  // Tells databases apart, however they are named.
  std::string place();
  // Changes when the server recovers from a crash, because it then discards its statistics.
  std::string crash_mark();

  // Ends the sessions that do the work of this run, and waits until they are gone. After it,
  // whatever they were committing has either happened or never will.
  void fence();
  // The same for another run, which has been claimed.
  void fence(uint64_t run) { end_members(run); }
  // Fences, and returns the lock by which sessions know the new attempt.
  uint64_t begin_attempt();
  // Whether sessions of this run wait for each other, which would last for ever: none commits
  // before all are ready.
  bool has_deadlock();
  // The sessions that do the work of this run.
  size_t count_members();
  // By which the sessions that read this run's queries can be found.
  uint64_t reader_key() const { return identity_.run - 1; }
  // Now and then, says what the workers' sessions are waiting for. Throws Failure when one has
  // reached the lock timeout. The server's own timeout would also end their waits for each other.
  void watch_locks();

  // Holds a name until `release_names`. False if another job has it.
  bool claim_name(const std::string& name);
  // Keeps a run that has no coordinator from getting another, until the result is destroyed. Null
  // if it has one.
  std::shared_ptr<void> claim_run(uint64_t run, Milliseconds patience);
  // The same for a name, which the job may hold already.
  std::shared_ptr<void> borrow_name(const std::string& name);
  void share_name(const std::string& name);
  void unshare_name(const std::string& name);
  // For the current transaction. False if any other job shares the name.
  bool is_alone_with(const std::string& name);
  void release_names();

 private:
  pg::Connection log_on(const Logon& logon, const plan::Tenacity& tenacity);
  pg::Connection* idle_session() { return session_ && session_->is_idle() ? &*session_ : nullptr; }
  bool try_lock(uint64_t key, Milliseconds patience = lock_patience);
  std::shared_ptr<void> borrow_lock(uint64_t key, Milliseconds patience);
  uint64_t seat_key() const { return identity_.owner + 1 + identity_.seat; }
  void end_members(uint64_t key);

  Identity identity_;
  Waiting waiting_;
  std::optional<pg::Connection> session_;
  bool is_spoilt_ = false;  // It may hold a lock that it should not, so `open` replaces it.
  pg::Connection* lent_ = nullptr;
  plan::Access access_;
  Logon resolved_;
  std::set<std::string> reached_;
  std::optional<uint64_t> attempt_lock_;
  std::set<uint64_t> claimed_;
  std::set<uint64_t> shared_;
  LockWatch lock_watch_{waiting_};
  Pace lock_watch_pace_{Seconds(1)};
};

}  // namespace convoy::run
