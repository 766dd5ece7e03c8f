#pragma once

#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "common/clock.h"

namespace convoy::simulation {

// A promise was broken.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* promise) {
  if (!holds) throw Violation(promise);
}

// All of the simulation's time and chance, so that a seed decides everything.
class Timeline {
 public:
  explicit Timeline(uint64_t seed) : random_(seed) {}

  uint64_t below(uint64_t bound) { return random_() % bound; }
  bool one_in(uint64_t odds) { return below(odds) == 0; }
  // Usually short, now and then long.
  Milliseconds delay() { return Milliseconds(1 + below(one_in(20) ? 1500 : 30)); }
  // Faults are rare, and run out, after which the job must finish.
  bool strikes(uint64_t odds) { return faults_left > 0 && one_in(odds) && faults_left-- > 0; }

  Milliseconds now() const { return now_; }
  void at(Milliseconds time, std::function<void()> event) {
    events_.emplace(time, std::move(event));
  }
  void after(Milliseconds delay, std::function<void()> event) {
    at(now_ + delay, std::move(event));
  }

  bool run_next() {
    if (events_.empty()) return false;
    auto next = events_.extract(events_.begin());
    now_ = next.key();
    next.mapped()();
    return true;
  }

  int faults_left = 0;

 private:
  std::mt19937_64 random_;
  Milliseconds now_{0};
  std::multimap<Milliseconds, std::function<void()>> events_;
};

// One direction of a link: in order, but messages may be late, lost or repeated.
class Channel {
 public:
  void send(Timeline& timeline, const std::function<void()>& deliver) {
    if (timeline.strikes(400)) return;
    last_arrival_ = std::max(last_arrival_, timeline.now() + timeline.delay());
    timeline.at(last_arrival_, deliver);
    if (timeline.one_in(30)) timeline.at(last_arrival_ + timeline.delay(), deliver);
  }

 private:
  Milliseconds last_arrival_{0};
};

}  // namespace convoy::simulation
