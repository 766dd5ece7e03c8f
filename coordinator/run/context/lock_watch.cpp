#include "coordinator/run/context/lock_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace convoy::run {
namespace {

constexpr Milliseconds usual_interval{2000};
constexpr Milliseconds worth_mentioning{1900};
constexpr Seconds mention_interval{60};

// A row for each wait, longest first. The lock's kind is NULL for a commit that awaits a standby.
// Only the login's own role may see what its sessions are doing. pg_blocking_pids gives 0 for a
// prepared transaction. A wait for a row is one for the transaction that has it, and only sometimes
// shows the table.
constexpr std::string_view waits = R"(
    SET LOCAL ROLE NONE;
    WITH locks AS MATERIALIZED (SELECT * FROM pg_locks),
    own AS (
      SELECT {} AS pid UNION SELECT pid FROM locks WHERE locktype = 'advisory' AND objsubid = 1
        AND pid IS NOT NULL AND (classid::bigint << 32 | objid::bigint) = ANY ('{{{}}}'::bigint[]))
    SELECT (extract(epoch FROM clock_timestamp() - waitstart) * 1000)::bigint, locktype,
      coalesce(relation, (SELECT min(relation) FROM locks AS held
                          WHERE held.pid = waiter.pid AND held.locktype = 'tuple'))::regclass,
      blocker, concat_ws(', ', 'user ' || usename, nullif(application_name, ''), state),
      EXISTS (SELECT FROM locks WHERE pid = blocker AND NOT granted) AS is_queued
    FROM locks AS waiter JOIN own USING (pid) CROSS JOIN unnest(pg_blocking_pids(waiter.pid)) AS blocker
      LEFT JOIN pg_stat_activity AS activity ON activity.pid = blocker
    WHERE NOT granted AND waitstart IS NOT NULL AND blocker NOT IN (TABLE own)
    UNION ALL
    SELECT (extract(epoch FROM clock_timestamp() - query_start) * 1000)::bigint, NULL, NULL, NULL, NULL, NULL
    FROM pg_stat_activity JOIN own USING (pid) WHERE wait_event = 'SyncRep' AND query_start IS NOT NULL
    ORDER BY 1 DESC, is_queued, blocker)";

std::string describe_lock(const pg::Row& row) {
  const auto kind = row.text(1);
  const auto table = printable(row.text(2));
  if (is_one_of(kind, {"transactionid", "tuple"})) {
    return table.empty() ? "a lock on a row" : "a lock on a row of " + table;
  }
  if (kind == "advisory") return "an advisory lock";
  return table.empty() ? "a lock" : "a lock on " + table;
}

std::string describe_wait(const pg::Row& row) {
  if (row.integer(3) == 0) return describe_lock(row) + ", held by a prepared transaction";
  return fmt::format("{}, {} process {}{}", describe_lock(row),
                     row.flag(5) ? "in a queue behind" : "held by", row.integer(3),
                     row.text(4).empty() ? "" : " (" + printable(row.text(4)) + ")");
}

}  // namespace

Milliseconds LockWatch::interval() const {
  return waiting_.lock_timeout ? std::min(usual_interval, Milliseconds(*waiting_.lock_timeout) / 2)
                               : usual_interval;
}

Milliseconds LockWatch::look(pg::Connection& observer, const Sessions& sessions) {
  std::vector<std::string> keys;
  keys.reserve(sessions.keys.size());
  for (const uint64_t key : sessions.keys) keys.push_back(pg::Parameter(key).value);
  longest_.clear();
  Milliseconds longest_wait{0};
  for (const auto& row : observer.run(fmt::format(waits, sessions.backend, join(keys)))) {
    const Milliseconds wait(row.integer(0));
    if (row.is_null(1)) {
      if (wait >= worth_mentioning) mention("for a synchronous standby to confirm a commit");
    } else if (longest_.empty()) {
      longest_ = describe_wait(row);
      longest_wait = wait;
    }
  }
  if (longest_wait >= worth_mentioning && !is_too_long(longest_wait)) mention("for " + longest_);
  return longest_wait;
}

void LockWatch::mention(const std::string& wait) {
  const auto now = steady_now();
  std::erase_if(mentioned_,
                [&](const auto& entry) { return now - entry.second >= mention_interval; });
  if (mentioned_.emplace(wait, now).second) waiting_.notice("Waiting " + wait);
}

Failure LockWatch::timeout_failure() const {
  return Failure(fmt::format("gave up after {} s of waiting for {}",
                             waiting_.lock_timeout.value_or(Seconds(0)).count(),
                             longest_.empty() ? "a lock" : longest_),
                 "run the job again when the lock is free, or raise --lock-timeout");
}

}  // namespace convoy::run
