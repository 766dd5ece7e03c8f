#pragma once

// Finding the rows that the server refuses, among many that it is given at once.

#include <functional>
#include <optional>

#include "common/messages/batch.h"
#include "common/pg/connection.h"

namespace convoy {

// Runs `write` under a savepoint. If a row is to blame for its failure, undoes it and returns the
// error; any other error is thrown.
std::optional<pg::Error> try_writing(pg::Connection& session, const std::function<void()>& write);

// The same for one COPY, in fewer round trips.
std::optional<pg::Error> try_copying(pg::Connection& session, const std::string& sql,
                                     const std::vector<std::string_view>& data, int64_t& stored);

struct Narrowing {
  // Writes rows `begin` to `end`, or none of them.
  std::function<std::optional<pg::Error>(size_t begin, size_t end)> write;
  // Takes a row that was refused alone. Returns whether to go on.
  std::function<bool(size_t row, const pg::Error& error)> refuse;
};

// Has the effect of writing `count` rows one by one in order, in few statements when few are bad.
// Returns false if `refuse` stopped it.
bool narrow(size_t count, const Narrowing& narrowing);

Cause cause_of(const pg::Error& error, const TargetPlan& plan);

}  // namespace convoy
