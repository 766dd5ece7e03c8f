#pragma once

#include <optional>
#include <string>

#include "common/clock.h"

namespace convoy::schedule {

// The wait for a server that is full or starting: how long to pause before each further try, and
// when to give up. Pauses grow, and vary by chance so that competing jobs do not keep colliding.
class LogonWait {
 public:
  struct Pause {
    Milliseconds length;
    std::string notice;  // Empty if one was given a short while ago.
  };

  // Gives up at once.
  LogonWait() = default;
  LogonWait(Milliseconds limit, Milliseconds longest_pause, uint64_t seed)
      : limit_(limit), longest_pause_(longest_pause), chance_(seed) {}

  // After a logon was refused for this reason. Nothing once the time is up.
  std::optional<Pause> refused(Milliseconds now, const std::string& reason);
  // The next refusal starts a new wait.
  void end() { since_.reset(); }

 private:
  Milliseconds limit_{0};
  Milliseconds longest_pause_{0};
  uint64_t chance_ = 0;
  std::optional<Milliseconds> since_;
  Milliseconds next_notice_{0};
};

}  // namespace convoy::schedule
