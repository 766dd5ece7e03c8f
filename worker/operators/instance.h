#pragma once

// A worker runs three instances in an attempt, each on its own thread: a scanner, a producer and
// perhaps a consumer. This is all that they share.

#include <atomic>
#include <map>
#include <mutex>

#include "common/buffer.h"
#include "common/messages/control.h"
#include "worker/operators/mailbox.h"

namespace convoy {

// Unwinds an instance whose attempt has ended.
struct Stopped {};

// A failure whose kind the scheduler can act on.
class AttemptFailure : public Failure {
 public:
  AttemptFailure(FaultKind fault_kind, const std::string& message, std::string advice = {})
      : Failure(message, std::move(advice)), kind(fault_kind) {}
  FaultKind kind;
};

// The bytes of held splits, between the scanner and the producer.
class HeldSplits {
 public:
  void put(SplitId id, Buffer bytes) {
    const std::lock_guard lock(mutex_);
    splits_[id] = std::move(bytes);
  }
  Buffer take(SplitId id) {
    const std::lock_guard lock(mutex_);
    auto node = splits_.extract(id);
    return node ? std::move(node.mapped()) : Buffer();
  }

 private:
  std::mutex mutex_;
  std::map<SplitId, Buffer> splits_;
};

struct AttemptContext {
  uint64_t attempt;
  StepPlan plan;
  std::string endpoint;  // Where this worker's consumer listens.
  Mailbox<Report>* reports;
  HeldSplits held;
  std::atomic<bool> stopping = false;

  void report(Report::Body body) const {
    reports->put({.attempt = attempt, .body = std::move(body)});
  }
  void check_stop() const {
    if (stopping) throw Stopped();
  }
};

using Orders = Mailbox<Order::Body>;

// Each serves its orders until it throws.
void run_scanner(AttemptContext& context, Orders& orders);
void run_producer(AttemptContext& context, Orders& orders);
void run_consumer(AttemptContext& context, Orders& orders);

}  // namespace convoy
