#include "coordinator/launch/worker_pool.h"

#include <fmt/core.h>

#include "common/file_operations/run.h"

namespace convoy::launch {
namespace {

using namespace schedule;

constexpr Milliseconds wait_slice{50};
// Errands are numbered in the place of attempts, and far above them.
constexpr uint64_t first_operation = uint64_t{1} << 62;

}  // namespace

WorkerPool::WorkerPool(Cluster cluster, std::string folder, std::vector<std::string> secrets,
                       Notice notice)
    : supervisor_(std::move(cluster), std::move(folder), std::move(secrets)),
      notice_(std::move(notice)),
      keeper_([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (!never_.wait_for(lock, stop, ping_interval / 2,
                                [&] { return stop.stop_requested(); })) {
          supervisor_.serve();
        }
      }) {}

std::vector<std::string> WorkerPool::host_names() const {
  std::vector<std::string> names{""};
  for (const auto& host : cluster().hosts) names.push_back(host.name);
  return names;
}

WorkerId WorkerPool::in_job(WorkerId in_step) const {
  return !first_is_here_ ? in_step : in_step == 0 ? worker_here : in_step - 1;
}

void WorkerPool::launch(WorkerId id) {
  const std::lock_guard lock(mutex_);
  supervisor_.launch(in_job(id));
}

void WorkerPool::send(Send order) {
  order.worker = in_job(order.worker);
  const std::lock_guard lock(mutex_);
  supervisor_.send(std::move(order));
}

std::vector<Event> WorkerPool::poll() {
  const std::lock_guard lock(mutex_);
  supervisor_.serve();
  for (const auto& text : std::exchange(supervisor_.hosts_given_up, {})) {
    notice_(text + "; the host is given up");
  }
  for (auto& event : supervisor_.events) {
    std::visit(
        [&](auto& any) {
          if constexpr (requires { any.worker; }) {
            if (first_is_here_) any.worker = any.worker == worker_here ? 0 : any.worker + 1;
          }
        },
        event);
  }
  return std::exchange(supervisor_.events, {});
}

void WorkerPool::wait(Socket& other, Milliseconds timeout) {
  const std::lock_guard lock(mutex_);
  if (supervisor_.events.empty()) Socket::wait({&supervisor_.socket(), &other}, {}, timeout);
}

std::vector<Event> WorkerPool::await_events(const WhileWaiting& while_waiting) {
  while_waiting();
  const std::lock_guard lock(mutex_);
  if (supervisor_.events.empty()) Socket::wait({&supervisor_.socket()}, {}, wait_slice);
  supervisor_.serve();
  for (const auto& event : supervisor_.events) {
    const auto* fault = std::get_if<Fault>(&event);
    if (fault != nullptr && fault->kind == FaultKind::Fatal) throw Failure(fault->message);
  }
  return std::exchange(supervisor_.events, {});
}

void WorkerPool::reach_hosts(const WhileWaiting& while_waiting) {
  const size_t count = cluster().hosts.size();
  for (WorkerId id = 0; id < count; ++id) launch(id);
  for (std::set<WorkerId> reached; reached.size() < count;) {
    for (const auto& event : await_events(while_waiting)) {
      if (const auto* up = std::get_if<WorkerUp>(&event)) reached.insert(up->worker);
      if (const auto* lost = std::get_if<WorkerLost>(&event)) {
        throw Failure("the worker " + lost->reason);
      }
    }
    const std::lock_guard lock(mutex_);
    if (!supervisor_.hosts_given_up.empty()) {
      throw Failure(supervisor_.hosts_given_up[0], "no step has run");
    }
  }
}

// The first workers are one on each host, for as long as that lasts.
Findings WorkerPool::ask(HostId host, const FileOperation& operation,
                         const WhileWaiting& while_waiting) {
  const WorkerId id = host - 1;
  const uint64_t number = first_operation + ++file_operations_;
  const auto lost = [&](const std::string& how) {
    return Findings{.failure = "the host is lost, and no other has its files: " + how};
  };
  std::unique_lock lock(mutex_);
  supervisor_.events.clear();
  if (!supervisor_.is_given_up(host)) supervisor_.launch(id);
  for (bool is_sent = false; !supervisor_.is_given_up(host);) {
    lock.unlock();
    auto events = await_events(while_waiting);
    lock.lock();
    for (auto& event : events) {
      if (const auto* up = std::get_if<WorkerUp>(&event);
          up != nullptr && up->worker == id && up->host == host) {
        if (!std::exchange(is_sent, true)) supervisor_.send({id, number, operation});
      } else if (const auto* gone = std::get_if<WorkerLost>(&event);
                 gone != nullptr && gone->worker == id) {
        // What became of the files is then unknown, which only a resumed run can find out.
        if (std::holds_alternative<Moves>(operation.body)) {
          return lost("the worker " + gone->reason);
        }
        is_sent = false;
        supervisor_.launch(id);
      } else if (auto* report = std::get_if<Reported>(&event);
                 report != nullptr && report->attempt == number) {
        return std::get<Findings>(std::move(report->body));
      }
    }
  }
  return lost(supervisor_.hosts_given_up.empty() ? "it was given up"
                                                 : supervisor_.hosts_given_up.back());
}

std::vector<Sighting> WorkerPool::run_file_operation(HostId host, const FileOperation& operation,
                                                     const WhileWaiting& while_waiting) {
  auto findings = host == here ? convoy::run_file_operation(operation, while_waiting)
                               : ask(host, operation, while_waiting);
  if (findings.failure.empty()) return std::move(findings.files);
  throw Failure(host == here ? findings.failure
                             : fmt::format("on {}: {}", host_names()[host], findings.failure));
}

double WorkerPool::cpu_seconds(WorkerId id) const {
  const std::lock_guard lock(mutex_);
  return supervisor_.cpu_seconds(in_job(id));
}

}  // namespace convoy::launch
