#include "coordinator/run/context/log_on.h"

#include <fmt/core.h>

#include "common/hash.h"
#include "coordinator/run/context/lock_watch.h"

namespace convoy::run {
namespace {

constexpr Seconds slow_logon{3};
constexpr Seconds observer_patience{5};

// Looks after one session while its thread waits for the server.
class SessionWatch {
 public:
  SessionWatch(const Waiting& waiting, std::function<pg::Connection*()> idle_session)
      : waiting_(waiting),
        locks_(waiting),
        idle_session_(std::move(idle_session)),
        pace_(locks_.interval()) {}

  void on_silence(const pg::Connection& session, Milliseconds waited) {
    if (session.backend() == 0) {
      if (waited >= slow_logon) {
        locks_.mention(fmt::format("to log on: {} has not answered", session.server()));
      }
      return;
    }
    if (waited < locks_.interval() || !pace_.due()) return;
    try {
      look(session);
    } catch (const pg::Error& error) {
      locks_.mention(fmt::format("for an answer from {}; a second session could not ask why: {}",
                                 session.server(), error.fields.message));
    }
  }

  // A statement may have a shorter timeout of its own, and expect the server's error.
  void on_lock_refused(Milliseconds waited) const {
    if (locks_.is_too_long(waited)) throw locks_.timeout_failure();
  }

 private:
  void look(const pg::Connection& session) {
    if (auto* idle = idle_session_ ? idle_session_() : nullptr) {
      locks_.look(*idle, {session.backend()});
      return;
    }
    // Closed again at once, since connections may be scarce.
    pg::Connection observer({session.parameters()}, [this, end = steady_now() + observer_patience] {
      waiting_.check();
      if (steady_now() > end) throw pg::Error({"08001", "it got no answer either"});
    });
    locks_.look(observer, {session.backend()});
  }

  Waiting waiting_;
  LockWatch locks_;
  std::function<pg::Connection*()> idle_session_;
  Pace pace_;
};

pg::Connection open_watched(Logon logon, const Waiting& waiting,
                            std::function<pg::Connection*()> first) {
  if (const auto timeout = waiting.lock_timeout) {
    logon.settings.push_back({"lock_timeout", fmt::format("{}s", timeout->count())});
  }
  const bool is_first = !first;
  const auto watch = std::make_shared<SessionWatch>(waiting, std::move(first));
  return pg::Connection(
      logon, waiting.check,
      {.refuses_transaction_pooler = is_first,
       .on_silence = [watch](const auto& session,
                             auto waited) { watch->on_silence(session, waited); },
       .on_lock_refused = [watch](auto waited) { watch->on_lock_refused(waited); }});
}

}  // namespace

schedule::LogonWait logon_wait(const plan::Tenacity& tenacity) {
  return {tenacity.limit, tenacity.longest_pause, random_number()};
}

bool pause_after_refusal(schedule::LogonWait& wait, const pg::Error& refusal,
                         const Waiting& waiting) {
  const auto pause = wait.refused(steady_now(), refusal.fields.message);
  if (!pause) return false;
  if (!pause->notice.empty()) waiting.notice(pause->notice);
  waiting.sleep(pause->length);
  return true;
}

pg::Connection log_on(const Logon& logon, const plan::Tenacity& tenacity, const Waiting& waiting) {
  for (auto wait = logon_wait(tenacity);;) {
    try {
      return open_watched(logon, waiting, nullptr);
    } catch (const pg::Error& error) {
      const bool is_busy = error.fault_kind() == FaultKind::ServerBusy;
      const bool is_away = error.fields.sqlstate == "08001" && tenacity.covers_unreachable;
      if ((is_busy || is_away) && pause_after_refusal(wait, error, waiting)) continue;
      // No longer the server's error, for which a caller would start the wait over.
      if (is_busy) throw Failure(error.what(), error.hint);
      throw;
    }
  }
}

pg::Connection log_on_again(const Logon& logon, const Waiting& waiting,
                            std::function<pg::Connection*()> first) {
  return open_watched(logon, waiting, std::move(first));
}

}  // namespace convoy::run
