#pragma once

#include <chrono>
#include <utility>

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

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  // The same, and starts again.
  double lap() { return std::exchange(*this, {}).seconds(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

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
