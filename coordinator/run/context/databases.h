#pragma once

#include <list>
#include "coordinator/run/context/context.h"

namespace convoy::run {

// The coordinator's sessions during a step, one for each way of logging on. That of the job's home
// outlives the step.
class Databases {
 public:
  Databases(const Context& context, const plan::Step& step);

  // Opens its session unless that is open and well.
  Database& open(const plan::Access& access);
  // As `open` left it.
  Database& of(const plan::Access& access);
  // Runs `work`, and again if it loses a session.
  void persist(const std::function<void()>& work);
  // These two as in Database, for all the sessions.
  void watch_locks();
  void let_go();
  schedule::LogonWait logon_wait() const;

 private:
  const Context* context_;
  const plan::Step* step_;
  std::list<std::pair<plan::Access, Database>> others_;
  bool has_reached_last_ = true;
};

}  // namespace convoy::run
