#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/clock.h"
#include "common/messages/layout.h"

namespace convoy::schedule {

constexpr int64_t stream_split_rows = 5000;

// How fast a Stream may go.
struct Rate {
  uint64_t statements = unlimited;  // In a minute.
  uint64_t periodicity = 4;         // Slices in a minute.
  uint64_t statements_per_row = 1;
};

// Gives a Stream its share of rows at the start of each slice. What a slice leaves unused is lost.
class Throttle {
 public:
  explicit Throttle(Rate rate) : rate_(rate) {}

  bool is_open() const { return rate_.statements == unlimited; }

  // How many rows the next split may take; 0 until the next slice.
  uint64_t allowance(Milliseconds now) {
    if (is_open()) return stream_split_rows;
    // Counted in these parts of a row, a slice's share is the rate itself.
    const auto row = static_cast<int64_t>(rate_.periodicity * rate_.statements_per_row);
    const Milliseconds slice(60'000 / rate_.periodicity);
    if (!next_slice_) parts_ = row - 1;
    if (!next_slice_ || now >= *next_slice_) {
      parts_ = std::min(parts_, row - 1) + static_cast<int64_t>(rate_.statements);
      next_slice_ = next_slice_ && now < *next_slice_ + slice ? *next_slice_ + slice : now + slice;
    }
    return std::clamp<int64_t>(parts_ / row, 0, stream_split_rows);
  }

  void spend(uint64_t rows) {
    if (next_slice_) {
      parts_ -= static_cast<int64_t>(rows * rate_.periodicity * rate_.statements_per_row);
    }
  }

 private:
  Rate rate_;
  int64_t parts_ = 0;
  std::optional<Milliseconds> next_slice_;
};

}  // namespace convoy::schedule
