#pragma once

#include <map>

#include "common/pg/connection.h"
#include "coordinator/run/context/waiting.h"

namespace convoy::run {

// Finds out, through a session that is free, what some of the job's sessions are waiting for. It
// names each wait after a few seconds, and again every minute.
class LockWatch {
 public:
  // Sessions of the job. Their waits for each other are left out.
  struct Sessions {
    int64_t backend = 0;         // One process of the server,
    std::vector<uint64_t> keys;  // and those that hold any of these advisory locks.
  };

  explicit LockWatch(Waiting waiting) : waiting_(std::move(waiting)) {}

  // How often to look, so that a wait is seen before the lock timeout ends it.
  Milliseconds interval() const;
  // `observer` must be idle. Returns how long the longest wait for a lock has lasted.
  Milliseconds look(pg::Connection& observer, const Sessions& sessions);
  // Says "Waiting " and the text, unless it has lately.
  void mention(const std::string& wait);

  bool is_too_long(Milliseconds wait) const {
    return waiting_.lock_timeout && wait >= *waiting_.lock_timeout;
  }
  // Names the longest wait of the last look.
  Failure timeout_failure() const;

 private:
  Waiting waiting_;
  std::string longest_;
  std::map<std::string, Milliseconds> mentioned_;
};

}  // namespace convoy::run
