#pragma once

#include <map>
#include <optional>
#include <set>

#include "coordinator/schedule/events.h"

namespace convoy::schedule {

// The splits at one instance, which are bounded for the sake of its memory.
struct Burden {
  size_t splits = 0;
  uint64_t bytes = 0;

  void add(const Split& split) { *this = {splits + 1, bytes + split.bytes}; }
  void remove(const Split& split) { *this = {splits - 1, bytes - split.bytes}; }
  bool has_room(size_t most_splits) const { return splits < most_splits && bytes < 16 << 20; }
};

struct Route {
  WorkerId producer;
  WorkerId consumer;
};

// Chooses the producer and the consumer of each split, at a cost that does not grow with the number
// of hosts. Rows stay on their reader's host if a consumer there has room.
class Routes {
 public:
  // `hosts` has each worker's, from the first on.
  Routes(const std::map<WorkerId, HostId>& hosts, const std::map<WorkerId, Endpoint>& consumers,
         bool keeps_to_hosts);

  // `holder` is the one worker, or `host` the one host, that can read the split.
  std::optional<Route> choose(std::optional<WorkerId> holder, std::optional<HostId> host) const;
  void add(Route route, const Split& split) { change(route, split, &Burden::add); }
  void remove(Route route, const Split& split) { change(route, split, &Burden::remove); }

  bool has_room() const { return !open_consumers_.empty(); }
  HostId host_of(WorkerId worker) const { return workers_[worker].host; }
  // Whether it should read what other hosts could read as well.
  bool reads_any(WorkerId worker) const {
    return !keeps_to_hosts_ || worker == 0 || hosts_.at(host_of(worker)).consumes;
  }

 private:
  struct Worker {
    HostId host = here;
    bool consumes = false;
    Burden producing;
    Burden consuming;
  };
  struct Host {
    std::vector<WorkerId> workers;
    bool consumes = false;
  };
  using Ranking = std::set<std::pair<size_t, WorkerId>>;  // By their splits.

  bool can_produce(WorkerId worker) const;
  void rank(WorkerId id, bool is_in);
  void change(Route route, const Split& split, void (Burden::*how)(const Split&));
  std::optional<WorkerId> producer_for(WorkerId consumer) const;
  std::optional<WorkerId> consumer_for(WorkerId producer) const;

  std::vector<Worker> workers_;
  std::map<HostId, Host> hosts_;
  size_t splits_per_consumer_;
  bool keeps_to_hosts_;
  Ranking open_consumers_;
  Ranking far_producers_;  // With room, on hosts that have no consumer.
};

}  // namespace convoy::schedule
