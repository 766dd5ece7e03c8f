#include "coordinator/run/context/databases.h"

#include "coordinator/run/context/log_on.h"

namespace convoy::run {

Databases::Databases(const Context& context, const plan::Step& step)
    : context_(&context), step_(&step) {}

Database& Databases::of(const plan::Access& access) {
  if (context_->home && context_->home->is_same_session(access)) return context_->database;
  for (auto& [other, database] : others_) {
    if (other.is_same_session(access)) return database;
  }
  return others_
      .emplace_back(access, context_->database.fellow(static_cast<uint32_t>(others_.size() + 1)))
      .second;
}

Database& Databases::open(const plan::Access& access) {
  auto& database = of(access);
  has_reached_last_ = database.has_reached(access);
  database.open(access);
  has_reached_last_ = true;
  return database;
}

void Databases::persist(const std::function<void()>& work) {
  context_->retry(
      *step_->loggers()[0], [&] { return has_reached_last_; },
      [&] {
        try {
          work();
        } catch (const pg::Error& error) {
          if (error.fault_kind() == FaultKind::ServerBusy) let_go();
          throw;
        }
      });
}

void Databases::watch_locks() {
  context_->database.watch_locks();
  for (auto& [access, database] : others_) database.watch_locks();
}

void Databases::let_go() {
  context_->database.let_go();
  for (auto& [access, database] : others_) database.let_go();
}

schedule::LogonWait Databases::logon_wait() const {
  const auto* access = step_->access();
  if (access == nullptr && !others_.empty()) access = &others_.front().first;
  return access != nullptr ? run::logon_wait(access->tenacity) : schedule::LogonWait();
}

}  // namespace convoy::run
