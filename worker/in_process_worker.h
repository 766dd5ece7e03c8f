#pragma once

#include "worker/operators/scanner.h"
#include "worker/operators/targets.h"

namespace convoy {

// A worker in the caller's thread, which writes in sessions that it is lent. Its batches cross no
// link, and it writes no files. The sessions must outlive it.
class InProcessWorker {
 public:
  // `while_waiting` is called now and then, and may throw.
  InProcessWorker(Sessions& sessions, std::function<void()> while_waiting)
      : sessions_(&sessions), while_waiting_(std::move(while_waiting)) {}

  // Returns its reports on the order. It throws where a worker process would report a Fault.
  std::vector<Report> obey(uint64_t attempt, Order::Body order);

 private:
  struct Attempt {
    Attempt(uint64_t number, StepPlan plan, Mailbox<Report>& reports, Sessions& sessions);

    AttemptContext context;
    Scanner scanner;
    Targets targets;
  };

  static void carry_out(const Order::Body& order, Attempt& attempt);

  Sessions* sessions_;
  std::function<void()> while_waiting_;
  Mailbox<Report> reports_;
  std::optional<Attempt> attempt_;
};

}  // namespace convoy
