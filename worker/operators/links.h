#pragma once

#include <mutex>
#include <set>

#include "common/messages/control.h"
#include "common/transport/socket.h"

namespace convoy {

// Tells consumers apart.
inline std::string name_of(const Endpoint& consumer) { return consumer.local + consumer.key; }

// Makes a worker's data links, for any of its threads.
class Links {
 public:
  // `coordinator` is as the control link has reached it.
  Links(const Bootstrap& bootstrap, const Endpoint& coordinator);

  // For the attempt's consumer. Its endpoint is for all producers. Throws Failure.
  Socket listen(uint64_t attempt) const;
  // Nothing if the consumer cannot be reached. `while_waiting` may throw.
  std::optional<Socket> connect(Endpoint consumer,
                                const std::function<void()>& while_waiting) const;

 private:
  Bootstrap bootstrap_;
  std::string own_address_;
  mutable std::mutex mutex_;
  mutable std::string own_name_;             // Of its latest consumer.
  mutable std::set<std::string> reachable_;  // Addresses that have worked.
};

}  // namespace convoy
