#pragma once

#include "common/messages/plan.h"
#include "common/pg/connection.h"

namespace convoy {

// The sessions in which a consumer writes to tables.
class Sessions {
 public:
  virtual ~Sessions() = default;
  // With the target's own settings in force.
  virtual pg::Connection& of(const TargetPlan& target) = 0;
  // The same, in a transaction.
  virtual pg::Connection& begin(const TargetPlan& target) = 0;
  virtual void commit() = 0;
};

}  // namespace convoy
