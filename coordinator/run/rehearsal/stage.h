#pragma once

#include <list>

#include "coordinator/run/context/database.h"

namespace convoy::run {

// Says why a step, or a group of statements, is left out of a rehearsal.
struct CannotRehearse {
  std::string reason;
};

// The sessions of a rehearsal: one for each logon, in a single transaction that never commits. So
// each step sees what the earlier ones did, and whatever ends the process undoes it all.
class Stage {
 public:
  Stage(std::optional<std::vector<Setting>> sandbox, Steering& steering)
      : sandbox_(std::move(sandbox)), steering_(&steering) {}

  // With the settings of this access in force.
  pg::Connection& open(const plan::Access& access);

 private:
  std::optional<std::vector<Setting>> sandbox_;
  Steering* steering_;
  std::list<std::pair<std::vector<Setting>, pg::Connection>> sessions_;
};

// A rollback does not take back what a sequence has given out, unless the transaction has altered
// the sequence first. This alters those that rows of the tables may draw from, and returns the ones
// that the role may not alter. `oids` is an array.
std::vector<std::string> shield_sequences(pg::Connection& session, const std::string& oids);

}  // namespace convoy::run
