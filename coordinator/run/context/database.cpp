#include "coordinator/run/context/database.h"

#include <fmt/core.h>

#include "common/hash.h"
#include "common/pg/membership.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/run/context/log_on.h"

namespace convoy::run {
namespace {

constexpr Seconds fence_patience{60};
constexpr Seconds slow_fence{3};

constexpr std::string_view members = R"(
    SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND pid <> pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND (classid::bigint << 32 | objid::bigint) = $1)";

uint64_t key_of(const std::string& name) { return hash_bytes("convoy " + name); }
uint64_t key_of_run(uint64_t run) { return key_of("run " + to_hex(run)); }

}  // namespace

pg::Connection Database::log_on(const Logon& logon, const plan::Tenacity& tenacity) {
  // A server that has never been reached is most likely a wrong address.
  return run::log_on(
      logon,
      {tenacity.limit, tenacity.longest_pause, tenacity.covers_unreachable && has_reached(access_)},
      waiting_);
}

bool Database::try_lock(uint64_t key, Milliseconds patience) {
  for (const auto deadline = steady_now() + patience;; waiting_.sleep(Milliseconds(50))) {
    if (session().run("SELECT pg_try_advisory_lock($1)", {key}).front().flag(0)) return true;
    if (steady_now() >= deadline) return false;
  }
}

std::shared_ptr<void> Database::borrow_lock(uint64_t key, Milliseconds patience) {
  if (!try_lock(key, patience)) return nullptr;
  return {this, [this, key](void*) {
            try {
              if (session_ && session_->is_idle()) {
                session_->run("SELECT pg_advisory_unlock($1)", {key});
              }
            } catch (...) {
              is_spoilt_ = true;
            }
          }};
}

pg::Connection& Database::open(const plan::Access& access) {
  if (identity_.lend) return *(lent_ = &identity_.lend(access));
  if (!std::exchange(is_spoilt_, false) && session_ && session_->is_idle() &&
      access.is_same_session(access_)) {
    return *session_;
  }
  let_go();
  access_ = access;
  auto& opened = session_.emplace(
      log_on({identity_.sandbox.value_or(access.logon.parameters), access.logon.settings},
             access.tenacity));
  try {
    reached_.insert(access.describe_place());
    // A lost network may have left this seat's last session there.
    end_members(seat_key());
    pg::join_run(opened, seat_key());
    if (identity_.seat == 0 &&
        (!try_lock(key_of_run(identity_.run)) ||
         (!identity_.job_key.empty() && !try_lock(key_of("job " + identity_.job_key))))) {
      throw Failure(
          fmt::format("{} is already running in this database, perhaps from another machine",
                      identity_.job_key.empty() ? "this job" : "job " + identity_.job_key));
    }
    if (on_open) on_open();
    fence();
    if (!access.working_database.empty()) {
      catalog::use_database(opened, access.working_database, missing_schema());
    }
    resolved_ = {opened.parameters(), access.logon.settings};
    for (const auto& row :
         opened.run("SELECT name, current_setting(name) FROM "
                    "unnest('{search_path,TimeZone,DateStyle}'::text[]) AS name")) {
      resolved_.settings.push_back({row.text(0), row.text(1)});
    }
    // `watch_locks` bounds the workers' waits.
    if (waiting_.lock_timeout) resolved_.settings.push_back({"lock_timeout", "0"});
    // Constants are read here and parsed by the workers.
    opened.run("SET DateStyle = ISO");
  } catch (...) {
    session_.reset();
    throw;
  }
  return opened;
}

void Database::change_run(uint64_t run, uint64_t owner) {
  identity_.run = run;
  identity_.owner = owner;
  session().run("SELECT pg_advisory_lock($1), pg_advisory_lock_shared($2)",
                {key_of_run(run), seat_key()});
  fence();
}

std::string Database::place() {
  return session()
      .run(
          "SELECT concat(oid, ' ', extract(epoch FROM pg_postmaster_start_time())) FROM "
          "pg_database WHERE datname = current_database()")
      .front()
      .text(0);
}

bool Database::is_local() const {
  const auto host = std::ranges::find(resolved_.parameters, "host", &Setting::name);
  const auto name = host == resolved_.parameters.end() ? "/" : host->value;
  return name.starts_with('/') || name.starts_with("127.") || is_one_of(name, {"localhost", "::1"});
}

pg::Connection Database::open_member(const std::vector<Setting>& settings) {
  auto logon = resolved_;
  logon.settings.insert(logon.settings.end(), settings.begin(), settings.end());
  auto member = log_on_again(logon, waiting_, [this] { return idle_session(); });
  pg::join_run(member, identity_.run);
  return member;
}

void Database::let_go() {
  session_.reset();
  attempt_lock_.reset();
  claimed_.clear();
  shared_.clear();
}

void Database::watch_locks() {
  if (idle_session() == nullptr || !lock_watch_pace_.due()) return;
  try {
    if (lock_watch_.is_too_long(
            lock_watch_.look(session(), {.keys = {identity_.run, reader_key()}}))) {
      throw lock_watch_.timeout_failure();
    }
  } catch (const pg::Error& error) {
    // An export can do without this session, and a load finds out at its next use.
    if (error.fault_kind() == FaultKind::Fatal) throw;
  }
}

std::string Database::crash_mark() {
  return session()
      .run("SELECT extract(epoch FROM stats_reset) FROM pg_stat_archiver")
      .front()
      .text(0);
}

void Database::fence() {
  if (attempt_lock_) {
    session().run("SELECT pg_advisory_unlock($1)", {*std::exchange(attempt_lock_, std::nullopt)});
  }
  end_members(identity_.run);
}

void Database::end_members(uint64_t key) {
  for (const auto start = steady_now();; waiting_.sleep(Milliseconds(5))) {
    const auto left = session().run(std::string(members), {key});
    if (left.empty()) return;
    const auto name =
        fmt::format("process {}, a session of an earlier attempt,", left.front().text(0));
    if (steady_now() - start > fence_patience) throw pg::Error({"55P03", name + " will not end"});
    if (steady_now() - start > slow_fence) lock_watch_.mention(fmt::format("for {} to end", name));
    // Only the login's own role may end its sessions, and not one that it has taken on. Those of
    // another login end when they find their client gone.
    session().run(fmt::format(
        "SET LOCAL ROLE NONE; SELECT pg_terminate_backend(pid) FROM ({}) AS members JOIN "
        "pg_stat_activity USING (pid) WHERE usename = session_user",
        replace_all(members, "$1", pg::Parameter(key).value)));
  }
}

uint64_t Database::begin_attempt() {
  fence();
  const uint64_t key = random_number();
  session().run("SELECT pg_advisory_lock($1)", {key});
  attempt_lock_ = key;
  return key;
}

bool Database::has_deadlock() {
  // Locks of the kinds left out are held for moments, not until a commit. The holder's state is
  // hidden after SET ROLE and without track_activities, and the length of the wait must then tell.
  return !session()
              .run(fmt::format(R"(
      WITH RECURSIVE members AS ({}), waits(waiter, since, holder) AS (
        SELECT pid, waitstart, unnest(pg_blocking_pids(pid)) FROM pg_locks JOIN members USING (pid)
        WHERE NOT granted AND locktype IN ('transactionid', 'tuple', 'relation', 'advisory', 'object')
        UNION SELECT waiter, since, unnest(pg_blocking_pids(holder)) FROM waits)
      SELECT FROM waits JOIN members ON pid = holder JOIN pg_stat_activity USING (pid)
      WHERE holder <> waiter AND (state = 'idle in transaction' OR
        coalesce(state, 'disabled') = 'disabled' AND since < clock_timestamp() - interval '1 s') LIMIT 1)",
                               members),
                   {identity_.run})
              .empty();
}

size_t Database::count_members() {
  return session()
      .run(fmt::format("SELECT count(*) FROM ({}) AS members", members), {identity_.run})
      .front()
      .integer(0);
}

std::shared_ptr<void> Database::claim_run(uint64_t run, Milliseconds patience) {
  // Jobs that look at one run take turns, or each could take the other for its coordinator.
  const auto turn = borrow_lock(key_of_run(run) + 1, std::chrono::hours(24));
  const auto claim = borrow_lock(key_of_run(run), patience);
  if (!claim) return nullptr;
  return std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(turn, claim);
}

std::shared_ptr<void> Database::borrow_name(const std::string& name) {
  return borrow_lock(key_of(name), {});
}

bool Database::claim_name(const std::string& name) {
  const uint64_t key = key_of(name);
  if (!claimed_.contains(key) && !try_lock(key)) return false;
  claimed_.insert(key);
  return true;
}

void Database::share_name(const std::string& name) {
  if (shared_.insert(key_of(name)).second) {
    session().run("SELECT pg_advisory_lock_shared($1)", {key_of(name)});
  }
}

void Database::unshare_name(const std::string& name) {
  if (shared_.erase(key_of(name)) > 0) {
    session().run("SELECT pg_advisory_unlock_shared($1)", {key_of(name)});
  }
}

bool Database::is_alone_with(const std::string& name) {
  return session().run("SELECT pg_try_advisory_xact_lock($1)", {key_of(name)}).front().flag(0);
}

void Database::release_names() {
  for (const uint64_t key : std::exchange(claimed_, {})) {
    session().run("SELECT pg_advisory_unlock($1)", {key});
  }
  for (const uint64_t key : std::exchange(shared_, {})) {
    session().run("SELECT pg_advisory_unlock_shared($1)", {key});
  }
}

}  // namespace convoy::run
