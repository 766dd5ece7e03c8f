#pragma once

// How the coordinator and the commands open their own sessions. Such a session says what it is
// waiting for, and throws a Failure that no restart follows when it reaches the lock timeout.

#include "common/pg/connection.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/run/context/waiting.h"
#include "coordinator/schedule/logon_wait.h"

namespace convoy::run {

// Waits for a server that is full or starting, and with `covers_unreachable` for one that is away.
// Refuses a transaction pooler.
pg::Connection log_on(const Logon& logon, const plan::Tenacity& tenacity, const Waiting& waiting);

// A further session on a server that `log_on` has reached. It tries once, since a job must not hold
// one session while it waits for another. `first` gives that session, or null if it is not idle.
pg::Connection log_on_again(const Logon& logon, const Waiting& waiting,
                            std::function<pg::Connection*()> first);

schedule::LogonWait logon_wait(const plan::Tenacity& tenacity);
// Sleeps until the next try. False if the time is up.
bool pause_after_refusal(schedule::LogonWait& wait, const pg::Error& refusal,
                         const Waiting& waiting);

}  // namespace convoy::run
