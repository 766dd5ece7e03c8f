#pragma once

// A run's state in its database: a large object, found by its comment. Unlike a table, it is in no
// schema, so it needs no privilege and is never in the way of a script's own statements.

#include <optional>

#include "common/messages/state.h"
#include "common/pg/connection.h"

namespace convoy::journal {

// What every role can see of it.
struct StateObject {
  uint32_t oid = 0;
  uint64_t run = 0;
  std::vector<uint32_t> half_loaded;  // The tables that may hold a part of a step's rows.
  std::string role;                   // Its owner.
  bool is_ours = false;               // Whether the session may read and change it.
};

// Those of live runs too, newest first.
std::vector<StateObject> list_state_objects(pg::Connection& session);
std::optional<StateObject> find_state_object(pg::Connection& session, uint64_t run);
// Nothing if it has just been removed. Throws Failure.
std::optional<JobState> read_state_object(pg::Connection& session, const StateObject& object);
// Makes it if it has no oid. Returns it as it is now.
StateObject write_state_object(pg::Connection& session, StateObject object, const JobState& state);

}  // namespace convoy::journal
