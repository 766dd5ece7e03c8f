#pragma once

#include <map>
#include <memory>

#include "common/messages/control.h"
#include "common/pg/connection.h"

namespace convoy {

using FilePaths = std::map<uint32_t, std::string>;  // By number.

// Applies an Update or Stream operator's DML to the rows of its work table, with the result that
// one row after another in input order would give. The session and the plan must outlive it. After
// a transaction in which it worked is rolled back, it can only be destroyed.
class Applier {
 public:
  Applier(pg::Connection& session, const TargetPlan& plan);
  Applier(Applier&&) noexcept;
  ~Applier();

  // At most once in a transaction, which the caller opens and ends. If `paths` is empty, the ledger
  // names the rows' files. If the counts reach the plan's limit, the work is unfinished and must
  // not be committed.
  Written apply(const Counts& so_far, const FilePaths& paths, Partition partition = {});

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace convoy
