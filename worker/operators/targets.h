#pragma once

#include <optional>

#include "common/clock.h"
#include "worker/sinks/sink.h"

namespace convoy {

// The sinks of one consumer, with what is yet to be reported of each. The plan and the sessions
// must outlive it.
class Targets {
 public:
  Targets(const StepPlan& plan, Sessions& sessions, decltype(&open_sink) open = open_sink);

  // Returns the report on a split when this is its target's last batch of it.
  std::optional<Written> write(Batch& batch, std::string_view rows,
                               const Sink::FindOrigins& find_origins);
  // Carries out Apply, FinishFiles or Commit, and returns the answer.
  Report::Body obey(const Order::Body& order);

 private:
  Sink& begin(uint32_t target);

  const StepPlan* plan_;
  Sessions* sessions_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::vector<Written> written_;  // By target: of the current split, so far.
  Stopwatch clock_;
};

}  // namespace convoy
