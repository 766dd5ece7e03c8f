#pragma once

#include <list>

#include "common/pg/connection.h"
#include "worker/operators/instance.h"

namespace convoy {

// A consumer's sessions. Targets with the same logon share one, and so commit together and see
// each other's rows. The context must outlive it.
class Sessions {
 public:
  // Logs on for every target that is a table.
  explicit Sessions(const AttemptContext& context);

  // With the target's own settings in force.
  pg::Connection& of(const TargetPlan& target);
  // The same, in a transaction.
  pg::Connection& begin(const TargetPlan& target);
  void commit();

 private:
  struct Session {
    const Logon* logon;  // Of the target that has used it last.
    pg::Connection connection;
    bool in_transaction = false;
  };

  Session* find(const TargetPlan& target);

  std::list<Session> sessions_;
};

}  // namespace convoy
