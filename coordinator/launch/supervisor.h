#pragma once

#include <atomic>
#include <map>

#include "common/transport/socket.h"
#include "coordinator/launch/launcher.h"
#include "coordinator/launch/placement.h"
#include "coordinator/schedule/link.h"

namespace convoy::launch {

// The worker that a cluster's job has on the coordinator's own machine, if a step needs one.
constexpr schedule::WorkerId worker_here = most_workers;

// Starts and watches the job's worker processes, and keeps the control links to them. They live
// until it is destroyed. One thread uses it at a time.
class Supervisor {
 public:
  // `folder` is private to the job. Throws Failure if it cannot listen.
  Supervisor(Cluster cluster, std::string folder, std::vector<std::string> secrets);
  ~Supervisor();

  void launch(schedule::WorkerId id);
  // Dropped if the worker is gone.
  void send(schedule::Send order);
  // Must be called every second or so, or remote workers take the coordinator for lost.
  void serve();

  Socket& socket() { return socket_; }
  const Cluster& cluster() const { return cluster_; }
  double cpu_seconds(schedule::WorkerId id) const;
  // For any thread.
  size_t workers_up() const { return workers_up_; }
  bool is_given_up(schedule::HostId host) const { return placement_.is_given_up(host); }

  // For the caller to take. A worker that is reported lost is dead, or cut off for good.
  std::vector<schedule::Event> events;
  std::vector<std::string> hosts_given_up;  // Each with its reason.

 private:
  struct Worker {
    schedule::HostId host = schedule::here;
    std::string name;                      // No two processes of a job share one.
    std::optional<WorkerProcess> process;  // Nothing while it waits for its turn to start.
    Milliseconds started{0};
    schedule::Link link{steady_now()};
    bool is_up = false;
    double cpu_seconds = 0;
  };

  void start(schedule::WorkerId id, Worker& worker);
  void receive(const Packet& packet);
  void watch(schedule::WorkerId id, Worker& worker, Milliseconds now);
  void forget(schedule::WorkerId id);
  void lose(schedule::WorkerId id, std::string reason);
  void give_up(schedule::HostId host, std::string why);
  bool is_cut_off_from_server(schedule::HostId host, uint64_t attempt);
  void fail_to_start(schedule::WorkerId id, const std::string& reason);

  Cluster cluster_;
  std::string folder_;
  std::vector<std::string> secrets_;
  KeyPair worker_keys_;
  Socket socket_;
  Placement placement_;
  std::map<schedule::WorkerId, Worker> workers_;
  std::map<std::string, schedule::WorkerId> ids_;  // By name.
  std::map<schedule::HostId, int> starting_;
  std::map<schedule::HostId, int> failed_starts_;       // In a row.
  std::map<schedule::HostId, uint64_t> failed_logons_;  // The last attempt with one.
  std::set<schedule::HostId> reached_;
  std::atomic<size_t> workers_up_ = 0;
  uint64_t launched_ = 0;
  Pace ping_{ping_interval};
  Pace watch_{Milliseconds(20)};
  Milliseconds last_served_ = steady_now();
};

}  // namespace convoy::launch
