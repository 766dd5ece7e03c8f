#pragma once

#include <chrono>

namespace convoy {

using Milliseconds = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
using WallClock = std::chrono::system_clock;
using WallTime = WallClock::time_point;

// From an arbitrary start; never runs backwards.
inline Milliseconds steady_now() {
  return std::chrono::duration_cast<Milliseconds>(
      std::chrono::steady_clock::now().time_since_epoch());
}

// True at most once per interval.
class Pace {
 public:
  explicit Pace(Milliseconds interval) : interval_(interval), last_(steady_now()) {}

  bool due() {
    const auto now = steady_now();
    if (now - last_ < interval_) return false;
    last_ = now;
    return true;
  }

 private:
  Milliseconds interval_;
  Milliseconds last_;
};

}  // namespace convoy
