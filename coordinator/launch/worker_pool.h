#pragma once

#include <map>

#include "common/file.h"
#include "common/transport/socket.h"
#include "coordinator/launch/process.h"
#include "coordinator/schedule/events.h"
#include "coordinator/schedule/link.h"

namespace convoy::launch {

// The job's worker processes and the control links to them. They live until the pool is destroyed.
class WorkerPool {
 public:
  // `folder` is private to the job.
  explicit WorkerPool(const std::string& folder);
  ~WorkerPool();

  void launch(schedule::WorkerId id);
  // Dropped if the worker is gone.
  void send(schedule::Send order);
  // What has happened since the last call. A worker that is reported lost is dead.
  std::vector<schedule::Event> poll();

  Socket& socket() { return socket_; }
  double cpu_seconds(schedule::WorkerId id) const;

 private:
  struct Worker {
    Worker(std::string worker_name, const Command& command, Descriptor pipe)
        : name(std::move(worker_name)), process(command), lifeline(std::move(pipe)) {}

    std::string name;  // No two processes of a job share one.
    Process process;
    Descriptor lifeline;
    schedule::Link link{steady_now()};
    bool is_up = false;
    double cpu_seconds = 0;
  };

  void receive(const Packet& packet);
  void lose(schedule::WorkerId id, std::string reason);

  std::string folder_;
  Socket socket_;
  std::map<schedule::WorkerId, Worker> workers_;
  std::vector<schedule::Event> events_;
  uint64_t launched_ = 0;
  Pace ping_{ping_interval};
  Milliseconds last_poll_ = steady_now();
};

}  // namespace convoy::launch
