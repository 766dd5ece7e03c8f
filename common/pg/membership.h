#pragma once

// Ties sessions to a run through advisory locks, so that a later attempt can find and end them.

#include "common/pg/connection.h"

namespace convoy::pg {

inline void join_run(Connection& session, uint64_t run) {
  session.run("SELECT pg_advisory_lock_shared($1)", {run});
}

// A session that reads a query is no member, since it commits nothing. It is marked only so that
// its waits can be seen, by the lock whose key its logon has in this setting.
constexpr const char* reader_key_setting = "convoy.reader_key";

// For the current transaction.
inline std::string mark_reader_sql() {
  return std::string("SELECT pg_advisory_xact_lock_shared(current_setting('") + reader_key_setting +
         "', true)::bigint)";
}

// The coordinator holds the attempt's lock. A session that can take it has reached another
// database, or belongs to an attempt that is over. Joining first leaves no moment at which a
// session has passed this test and yet cannot be found.
inline void join_attempt(Connection& session, const Stamp& stamp) {
  join_run(session, stamp.run);
  if (session.run("SELECT pg_try_advisory_xact_lock_shared($1)", {stamp.attempt_lock})
          .front()
          .flag(0)) {
    throw Error(
        {"08004", "a session cannot see the job's lock, so it is not in the coordinator's database",
         "connect to the server itself, not through a transaction pooler or a load balancer"});
  }
}

}  // namespace convoy::pg
