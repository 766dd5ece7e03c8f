#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "common/messages/split.h"
#include "coordinator/schedule/events.h"

namespace convoy::schedule {

// How far the application of one target's staged rows has got.
class Partitions {
 public:
  void add_recorded(const Recorded& entry) {
    count_ = static_cast<uint32_t>(std::max<uint64_t>(entry.bytes, 1));
    add(entry.id);
  }
  void add(SplitId application) { done_.insert(application.byte_offset); }
  bool are_done() const { return done_.size() == count_; }

  // Those that are still to do. Once any is committed, their number cannot change.
  std::vector<Partition> divide(uint32_t wanted) {
    if (done_.empty()) count_ = wanted;
    std::vector<Partition> partitions;
    for (uint32_t number = 0; number < count_; ++number) {
      if (!done_.contains(number)) partitions.push_back({number, count_});
    }
    return partitions;
  }

 private:
  uint32_t count_ = 1;
  std::set<uint64_t> done_;
};

}  // namespace convoy::schedule
