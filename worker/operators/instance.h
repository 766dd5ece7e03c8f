#pragma once

// A worker runs three instances in an attempt, each on its own thread: a scanner, a producer and
// perhaps a consumer. This is all that they share.

#include <fcntl.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "common/buffer.h"
#include "common/hint.h"
#include "common/messages/codec.h"
#include "common/messages/control.h"
#include "common/pg/error.h"
#include "worker/operators/links.h"
#include "worker/operators/mailbox.h"

namespace convoy {

// Unwinds an instance whose attempt has ended.
struct Stopped {};

// A failure whose kind the scheduler can act on.
class AttemptFailure : public Failure {
 public:
  AttemptFailure(FaultKind fault, const std::string& message, std::string advice = {})
      : Failure(message, std::move(advice)), fault_kind(fault) {}
  AttemptFailure(FaultKind fault, const pg::Error& error)
      : Failure(error), fault_kind(fault), may_be_the_hosts(error.depends_on_client()) {}

  FaultKind fault_kind;
  bool may_be_the_hosts = false;  // As in Fault.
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
  const Links* links;
  Mailbox<Report>* reports;
  HeldSplits held;
  std::atomic<bool> stopping = false;
  std::function<void()> while_waiting;  // If there is one, it may throw.

  void report(Report::Body body) const {
    reports->put({.attempt = attempt, .body = std::move(body)});
  }
  void check_stop() const {
    if (stopping) throw Stopped();
    if (while_waiting) while_waiting();
  }
};

// That a worker cannot open a file, which the coordinator could, is no fault of the file's.
inline File open_input(const std::string& path) {
  try {
    return {path, O_RDONLY};
  } catch (const Failure& failure) {
    throw AttemptFailure(
        FaultKind::Fatal, failure.what(),
        hint_for_each("every worker must see the file, unless the reader has LocalFiles = 'Y'",
                      "every worker must see the file"));
  }
}

// A malformed message costs the attempt, and the next has new links.
template <class Message>
Message decode_from_worker(const Packet& packet) {
  try {
    return decode<Message>(packet.message);
  } catch (const Failure& failure) {
    throw AttemptFailure(FaultKind::Transient, std::string("a worker sent a ") + failure.what());
  }
}

using Orders = Mailbox<Order::Body>;

// Each serves its orders until it throws.
void run_scanner(AttemptContext& context, Orders& orders);
void run_producer(AttemptContext& context, Orders& orders);
void run_consumer(AttemptContext& context, Orders& orders);

}  // namespace convoy
