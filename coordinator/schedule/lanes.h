#pragma once

#include <deque>
#include <map>
#include <optional>

#include "coordinator/schedule/events.h"

namespace convoy::schedule {

// The inputs of one attempt that have yet to be opened. Each host's own files wait in a lane, and
// those that any worker can read in one more. A lane is opened in input order.
class Lanes {
 public:
  struct Opening {
    uint32_t file;
    uint64_t skip_records;
    bool frees_others;  // Workers that could open nothing may now be able to.
  };

  // `settings` must outlive it.
  explicit Lanes(const Settings& settings);

  // The next input for this worker. `takes_any` is whether it may have more than its host's own.
  std::optional<Opening> open(WorkerId worker, HostId host, bool takes_any);
  // With what is left to skip after a file's first split. Returns whether a lane waited for that.
  bool skipped(uint32_t file, uint64_t skip_left);
  // The first in input order.
  std::optional<uint32_t> first() const {
    return heads_.empty() ? std::nullopt : std::optional(*heads_.begin());
  }

 private:
  struct Lane {
    std::deque<uint32_t> files;
    uint64_t skip_left = 0;
    std::optional<uint32_t> skipping;  // The file that has yet to tell how much that leaves.
  };

  const Settings* settings_;
  std::map<std::optional<HostId>, Lane> lanes_;
  std::set<uint32_t> heads_;
};

}  // namespace convoy::schedule
