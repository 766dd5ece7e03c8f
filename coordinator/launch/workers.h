#pragma once

#include "common/transport/socket.h"
#include "coordinator/schedule/events.h"

namespace convoy::launch {

// Whatever carries out the scheduler's orders.
class Workers {
 public:
  virtual ~Workers() = default;
  virtual void launch(schedule::WorkerId id) = 0;
  // Dropped if the worker is gone.
  virtual void send(schedule::Send order) = 0;
  // What has happened since the last call.
  virtual std::vector<schedule::Event> poll() = 0;
  // Returns when there may be something to poll, `other` has input or the time is up.
  virtual void wait(Socket& other, Milliseconds timeout) = 0;
};

}  // namespace convoy::launch
