#pragma once

#include <functional>
#include <memory>

#include "common/buffer.h"
#include "common/messages/control.h"

namespace convoy {

// Cuts the inputs of one source into splits. A scanner keeps it from one input to the next, so it
// may stay logged on. Calls throw Failure.
class Source {
 public:
  virtual ~Source() = default;
  // Once the input before has ended, or has been given up.
  virtual void start(const Scan& scan) = 0;
  // `held_bytes` receives the bytes of a split that no other worker could read by its position.
  virtual Scanned cut(Buffer& held_bytes, uint64_t most_records) = 0;
};

// By the table in source.cpp. The plan must outlive it. `while_waiting` is called now and then, and
// may throw.
std::unique_ptr<Source> open_source(const SourcePlan& plan,
                                    const std::function<void()>& while_waiting);

}  // namespace convoy
