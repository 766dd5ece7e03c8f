#pragma once

#include <list>

#include "worker/operators/instance.h"
#include "worker/sinks/sessions.h"

namespace convoy {

// A consumer's sessions. Targets with the same logon share one, and so commit together and see
// each other's rows. The context must outlive it.
class OwnSessions final : public Sessions {
 public:
  // Logs on for every target that is a table.
  explicit OwnSessions(const AttemptContext& context);

  pg::Connection& of(const TargetPlan& target) override;
  pg::Connection& begin(const TargetPlan& target) override;
  void commit() override;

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
