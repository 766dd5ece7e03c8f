#include "coordinator/schedule/routes.h"

namespace convoy::schedule {
namespace {

constexpr size_t splits_per_producer = 4;

}  // namespace

Routes::Routes(const std::map<WorkerId, HostId>& hosts,
               const std::map<WorkerId, Endpoint>& consumers, bool keeps_to_hosts)
    // Two keep a session busy. More let the workers that only read do so side by side.
    : splits_per_consumer_(hosts.size() > consumers.size() ? 4 : 2),
      keeps_to_hosts_(keeps_to_hosts) {
  for (const auto& [worker, host] : hosts) {
    workers_.push_back({host, consumers.contains(worker)});
    hosts_[host].workers.push_back(worker);
    hosts_[host].consumes |= consumers.contains(worker);
  }
  for (const auto& [worker, host] : hosts) rank(worker, true);
}

bool Routes::can_produce(WorkerId worker) const {
  return workers_[worker].producing.has_room(splits_per_producer);
}

void Routes::rank(WorkerId id, bool is_in) {
  const auto& worker = workers_[id];
  const auto put = [&](Ranking& ranking, const Burden& burden) {
    if (is_in) ranking.emplace(burden.splits, id);
    if (!is_in) ranking.erase({burden.splits, id});
  };
  if (worker.consumes && worker.consuming.has_room(splits_per_consumer_)) {
    put(open_consumers_, worker.consuming);
  }
  if (!keeps_to_hosts_ && !hosts_.at(worker.host).consumes && can_produce(id)) {
    put(far_producers_, worker.producing);
  }
}

void Routes::change(Route route, const Split& split, void (Burden::*how)(const Split&)) {
  for (const WorkerId worker : {route.producer, route.consumer}) rank(worker, false);
  (workers_[route.producer].producing.*how)(split);
  (workers_[route.consumer].consuming.*how)(split);
  for (const WorkerId worker : {route.producer, route.consumer}) rank(worker, true);
}

// Workers that have no session exist to read; otherwise rows stay in their worker.
std::optional<WorkerId> Routes::producer_for(WorkerId consumer) const {
  std::optional<WorkerId> best;
  const auto cost = [&](WorkerId id) {
    return std::pair(id != consumer && workers_[id].consumes, workers_[id].producing.splits);
  };
  const auto consider = [&](WorkerId id) {
    if (can_produce(id) && (!best || cost(id) < cost(*best))) best = id;
  };
  for (const WorkerId id : hosts_.at(host_of(consumer)).workers) consider(id);
  if (!far_producers_.empty()) consider(far_producers_.begin()->second);
  return best;
}

std::optional<WorkerId> Routes::consumer_for(WorkerId producer) const {
  const auto& host = hosts_.at(host_of(producer));
  std::optional<WorkerId> best;
  const auto cost = [&](WorkerId id) {
    return std::pair(workers_[id].consuming.splits, id != producer);
  };
  for (const WorkerId id : host.workers) {
    if (open_consumers_.contains({cost(id).first, id}) && (!best || cost(id) < cost(*best))) {
      best = id;
    }
  }
  if (best || !has_room() || (keeps_to_hosts_ && host.consumes)) return best;
  return open_consumers_.begin()->second;
}

std::optional<Route> Routes::choose(std::optional<WorkerId> holder,
                                    std::optional<HostId> host) const {
  if (!holder && !host) {
    for (const auto& [splits, consumer] : open_consumers_) {
      if (const auto producer = producer_for(consumer)) return Route{*producer, consumer};
    }
    return std::nullopt;
  }
  const auto& candidates = holder ? std::vector{*holder} : hosts_.at(*host).workers;
  const WorkerId producer =
      *std::min_element(candidates.begin(), candidates.end(), [&](WorkerId a, WorkerId b) {
        return std::pair(!can_produce(a), workers_[a].producing.splits) <
               std::pair(!can_produce(b), workers_[b].producing.splits);
      });
  const auto consumer = can_produce(producer) ? consumer_for(producer) : std::nullopt;
  return consumer ? std::optional(Route{producer, *consumer}) : std::nullopt;
}

}  // namespace convoy::schedule
