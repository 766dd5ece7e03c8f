#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "coordinator/launch/supervisor.h"
#include "coordinator/launch/workers.h"

namespace convoy::launch {

// The job's workers as its steps see them. A thread of its own keeps their links alive while the
// coordinator is busy.
class WorkerPool final : public Workers {
 public:
  using Notice = std::function<void(const std::string&)>;
  using WhileWaiting = std::function<void()>;  // May throw.

  // As for Supervisor. `notice` is called from `poll`.
  WorkerPool(Cluster cluster, std::string folder, std::vector<std::string> secrets, Notice notice);

  // Starts a worker on every host. Throws Failure with the launcher's reason if one cannot be.
  void reach_hosts(const WhileWaiting& while_waiting);
  // Whether the first worker is to be on the coordinator's own machine, in a cluster too.
  void keep_first_here(bool is_here) { first_is_here_ = is_here && !cluster().hosts.empty(); }

  void launch(schedule::WorkerId id) override;
  void send(schedule::Send order) override;
  std::vector<schedule::Event> poll() override;
  void wait(Socket& other, Milliseconds timeout) override;
  // Between attempts only. Throws Failure if the file operation fails or the host is lost.
  std::vector<Sighting> run_file_operation(schedule::HostId host, const FileOperation& operation,
                                           const WhileWaiting& while_waiting);

  const Cluster& cluster() const { return supervisor_.cluster(); }
  // By their numbers. This machine's is empty.
  std::vector<std::string> host_names() const;
  double cpu_seconds(schedule::WorkerId id) const;
  // For any thread.
  size_t workers_up() const { return supervisor_.workers_up(); }

 private:
  schedule::WorkerId in_job(schedule::WorkerId in_step) const;
  std::vector<schedule::Event> await_events(const WhileWaiting& while_waiting);
  Findings ask(schedule::HostId host, const FileOperation& operation,
               const WhileWaiting& while_waiting);

  mutable std::mutex mutex_;
  Supervisor supervisor_;
  Notice notice_;
  bool first_is_here_ = false;
  uint64_t file_operations_ = 0;
  std::condition_variable_any never_;
  std::jthread keeper_;
};

}  // namespace convoy::launch
