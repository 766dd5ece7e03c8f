#pragma once

// What the parts of an Applier share. An operation is one statement for one row of the work table;
// an upsert is one operation. A change goes by its index among the plan's.

#include <functional>
#include <string>
#include <vector>

#include "common/messages/split.h"
#include "common/pg/connection.h"

namespace convoy::changes {

struct Operation {
  std::string row;  // Its ctid.
  size_t change_index = 0;
};

// What the current call has done.
struct Progress {
  std::vector<int64_t> changed;  // Rows of the target, for each change.
  int64_t notes = 0;             // In the table of outcomes.
  int64_t rejects = 0;           // Those of them that count towards the error limit.
};

struct Scene {
  const Change& change(size_t change_index) const { return plan->changes.changes[change_index]; }
  const ChangedTable& table_of(size_t change_index) const {
    return plan->changes.targets[change(change_index).table];
  }
  // The changes at which operations start, on one table or on all.
  std::vector<size_t> change_indexes(std::optional<size_t> table = {}) const;
  // Those at which the operations of one EXEC start, from `change_index` on. They are one request,
  // which succeeds or fails as a whole.
  std::vector<size_t> request(size_t change_index) const;

  // One of the Applier's temporary tables.
  std::string own_table(const std::string& ending) const {
    return "pg_temp." + name + "_" + ending;
  }
  // A FROM item, `convoy_row`: the rows of the work table, which `filter` may call `convoy_work`.
  std::string rows(const std::string& filter) const;
  // The same for the one row whose ctid an earlier FROM item gives.
  std::string row_at(const std::string& ctid) const;
  // What to add to a filter, to keep it to the partition at hand.
  std::string and_in_partition() const;
  // A filter for all the rows that wait for a change.
  std::string waiting_for(size_t change_index) const;

  // Runs a faster way of doing something. If a row's values or the SQL itself are refused, undoes
  // it and returns false, and the slower way will then show which.
  bool attempt(const std::function<void()>& work);
  bool may_go_on() const { return progress.rejects < rejects_allowed; }

  pg::Connection* session;
  const TargetPlan* plan;
  std::string name;  // Sets this Applier apart from others in the session.
  Progress progress;
  int64_t rejects_allowed = 0;
  Partition partition;
};

// A condition that the planner takes to pass half the rows. Without statistics it would expect
// next to none, and choose joins whose cost grows with the square of their number.
std::string likely(const std::string& condition);

}  // namespace convoy::changes
