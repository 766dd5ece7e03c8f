#pragma once

#include <map>
#include <optional>

#include "coordinator/launch/cluster.h"
#include "coordinator/schedule/events.h"

namespace convoy::launch {

// Spreads workers over a cluster's hosts, which are numbered from 1. Each gets one before any gets
// two, and then by their shares. A worker keeps its host until that is given up.
class Placement {
 public:
  explicit Placement(const std::vector<Host>& hosts) {
    for (const auto& host : hosts) hosts_.push_back({host.share});
  }

  // Nothing if all are given up.
  std::optional<schedule::HostId> host_of(schedule::WorkerId worker) {
    if (const auto found = placed_.find(worker); found != placed_.end()) return found->second;
    Load* best = nullptr;
    for (auto& host : hosts_) {
      if (host.share > 0 &&
          (best == nullptr || host.workers * best->share < best->workers * host.share)) {
        best = &host;
      }
    }
    if (best == nullptr) return std::nullopt;
    ++best->workers;
    return placed_[worker] = static_cast<schedule::HostId>(best - hosts_.data() + 1);
  }

  void give_up(schedule::HostId host) {
    hosts_.at(host - 1).share = 0;
    std::erase_if(placed_, [&](const auto& entry) { return entry.second == host; });
  }
  size_t hosts_left() const {
    return std::ranges::count_if(hosts_, [](const Load& host) { return host.share > 0; });
  }
  bool is_given_up(schedule::HostId host) const { return hosts_.at(host - 1).share == 0; }

 private:
  struct Load {
    uint32_t share;
    uint32_t workers = 0;
  };

  std::vector<Load> hosts_;
  std::map<schedule::WorkerId, schedule::HostId> placed_;
};

}  // namespace convoy::launch
