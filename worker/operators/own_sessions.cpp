#include "worker/operators/own_sessions.h"

#include "common/pg/membership.h"

namespace convoy {

OwnSessions::OwnSessions(const AttemptContext& context) {
  try {
    for (const auto& target : context.plan.targets) {
      if (!traits_of(target.kind).is_database) continue;
      if (find(target) == nullptr) {
        sessions_.push_back(
            {&target.logon, pg::Connection(target.logon, [&] { context.check_stop(); })});
      }
      pg::join_attempt(of(target), target.stamp);
    }
  } catch (const pg::Error& error) {
    const bool is_busy = error.fault_kind() == FaultKind::ServerBusy;
    throw AttemptFailure(is_busy ? FaultKind::ServerBusy : FaultKind::NoSession, error);
  }
}

OwnSessions::Session* OwnSessions::find(const TargetPlan& target) {
  for (auto& session : sessions_) {
    if (session.logon->parameters == target.logon.parameters) return &session;
  }
  return nullptr;
}

pg::Connection& OwnSessions::of(const TargetPlan& target) {
  auto& session = *find(target);
  if (std::exchange(session.logon, &target.logon)->settings != target.logon.settings) {
    for (const auto& [name, value] : target.logon.settings) {
      session.connection.run("SELECT set_config($1, $2, false)", {name, value});
    }
  }
  return session.connection;
}

pg::Connection& OwnSessions::begin(const TargetPlan& target) {
  auto& connection = of(target);
  if (!std::exchange(find(target)->in_transaction, true)) {
    connection.begin();
    // A deferred check would fail the commit instead of its row.
    connection.run("SET CONSTRAINTS ALL IMMEDIATE");
  }
  return connection;
}

void OwnSessions::commit() {
  for (auto& session : sessions_) {
    if (std::exchange(session.in_transaction, false)) session.connection.commit();
  }
}

}  // namespace convoy
