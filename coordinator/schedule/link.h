#pragma once

#include "common/clock.h"
#include "common/messages/control.h"
#include "common/transport/sequence.h"

namespace convoy::schedule {

constexpr Seconds silence_limit{10};

// The coordinator's view of the control link to one worker process. It turns a link that loses or
// repeats messages into one that delivers each once and in order, or else is plainly broken.
class Link {
 public:
  explicit Link(Milliseconds now) : last_heard_(now) {}

  Order number(uint64_t attempt, Order::Body body) {
    return {sequence_.next_to_send(), attempt, std::move(body)};
  }

  Arrival receive(const Report& report, Milliseconds now) {
    last_heard_ = now;
    return sequence_.receive(report.sequence);
  }

  bool is_silent(Milliseconds now) const { return now - last_heard_ > silence_limit; }
  // For time in which the coordinator itself was not listening.
  void excuse(Milliseconds now) { last_heard_ = now; }

 private:
  Sequence sequence_;
  Milliseconds last_heard_;
};

}  // namespace convoy::schedule
