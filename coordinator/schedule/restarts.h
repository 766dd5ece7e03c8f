#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/clock.h"

namespace convoy::schedule {

// How often a step starts over by itself, and how long it waits first.
class Restarts {
 public:
  Restarts() = default;
  Restarts(uint32_t limit, std::optional<Milliseconds> fixed_pause)
      : limit_(limit), fixed_pause_(fixed_pause) {}

  // Uses one up, and returns the pause before it. Nothing if none is left.
  std::optional<Milliseconds> take() {
    if (used_ == limit_) return std::nullopt;
    ++used_;
    const auto pause = next_pause_;
    next_pause_ = std::min<Milliseconds>(next_pause_ * 4, Seconds(60));
    return fixed_pause_.value_or(pause);
  }
  // The trouble has passed, so the next pause is short again.
  void recovered() { next_pause_ = first_pause; }

  uint32_t used() const { return used_; }
  uint32_t limit() const { return limit_; }

 private:
  static constexpr Milliseconds first_pause{250};

  uint32_t limit_ = 5;
  std::optional<Milliseconds> fixed_pause_;
  uint32_t used_ = 0;
  Milliseconds next_pause_ = first_pause;
};

}  // namespace convoy::schedule
