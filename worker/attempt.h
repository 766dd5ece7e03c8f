#pragma once

#include <thread>

#include "worker/operators/instance.h"

namespace convoy {

// A worker's part in one attempt at a step. Destroying it stops its instances, which rolls back
// what they have not committed.
class Attempt {
 public:
  Attempt(uint64_t number, Begin begin, const Links& links, Mailbox<Report>& reports);
  ~Attempt();

  uint64_t number() const { return context_.attempt; }
  void dispatch(Order::Body order);

 private:
  struct Instance {
    Orders orders;
    std::jthread thread;
  };

  void start(Instance& instance, void (*run)(AttemptContext&, Orders&));

  AttemptContext context_;
  Instance scanner_;
  Instance producer_;
  Instance consumer_;
};

}  // namespace convoy
