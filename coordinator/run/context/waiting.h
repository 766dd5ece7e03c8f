#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/clock.h"

namespace convoy::run {

// What a command does while the server keeps it waiting.
struct Waiting {
  std::function<void(const std::string&)> notice;
  std::optional<Seconds> lock_timeout;
  std::function<void()> check = [] {};  // Called several times a second. Throws to end the wait.

  void sleep(Milliseconds duration) const;
};

}  // namespace convoy::run
