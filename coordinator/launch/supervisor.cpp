#include "coordinator/launch/supervisor.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "common/messages/codec.h"
#include "coordinator/launch/stop_signals.h"

namespace convoy::launch {
namespace {

using schedule::here;
using schedule::WorkerId;

constexpr Seconds exit_patience{2};
// With a worker's silence before it, the second is within half a minute too.
constexpr Seconds first_start_patience{25};
constexpr Seconds start_patience{18};
// sshd begins to turn logins away at ten.
constexpr int most_starts_at_once = 6;
constexpr int most_failed_starts = 3;

void allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Supervisor::Supervisor(Cluster cluster, std::string folder, std::vector<std::string> secrets)
    : cluster_(std::move(cluster)),
      folder_(cluster_.hosts.empty() ? std::move(folder) : ""),
      secrets_(std::move(secrets)),
      worker_keys_(folder_.empty() ? make_keys() : KeyPair()),
      socket_(folder_.empty() ? Socket::listen(cluster_.listening, worker_keys_.public_key)
                              : Socket::listen("ipc://" + folder_ + "/workers")),
      placement_(cluster_.hosts) {
  if (!cluster_.hosts.empty()) allow_all_descriptors();
}

Supervisor::~Supervisor() {
  for (auto& [id, worker] : workers_) {
    if (worker.process) worker.process->release();
  }
  const auto deadline = steady_now() + exit_patience;
  for (auto& [id, worker] : workers_) {
    while (worker.process && (worker.is_up || worker.host == here) && !worker.process->poll() &&
           steady_now() < deadline && !has_been_stopping_for(workers_exit_time)) {
      std::this_thread::sleep_for(Milliseconds(1));
    }
  }
}

void Supervisor::launch(WorkerId id) {
  if (const auto found = workers_.find(id); found != workers_.end()) {
    auto& worker = found->second;
    if (!worker.is_up || !worker.process) return;
    if (!worker.process->poll()) {
      events.emplace_back(schedule::WorkerUp{id, worker.host});
      return;
    }
    // One that died between steps has cost nothing.
    forget(id);
  }
  const auto host = cluster_.hosts.empty() || id == worker_here ? here : placement_.host_of(id);
  if (!host) {
    events.emplace_back(
        Fault{FaultKind::NoHost, "every host is lost", "run the job again when one is back"});
    return;
  }
  auto& worker = workers_[id];
  worker.host = *host;
  start(id, worker);
}

void Supervisor::start(WorkerId id, Worker& worker) {
  if (worker.host != here && starting_[worker.host] == most_starts_at_once) return;
  worker.name = fmt::format("w{}", ++launched_);
  Bootstrap bootstrap{.name = worker.name,
                      .socket_folder = folder_,
                      .coordinator = socket_.endpoint(),
                      .keys = worker_keys_,
                      .listening = cluster_.listening};
  try {
    if (worker.host == here) {
      worker.process.emplace(bootstrap);
    } else {
      bootstrap.working_folder = std::filesystem::current_path();
      worker.process.emplace(bootstrap, cluster_, cluster_.hosts[worker.host - 1], secrets_);
    }
  } catch (const std::runtime_error& error) {
    events.emplace_back(Fault{FaultKind::Fatal, error.what()});
    return forget(id);
  }
  ids_[worker.name] = id;
  ++starting_[worker.host];
  worker.link.excuse(worker.started = steady_now());
}

void Supervisor::send(schedule::Send order) {
  const auto found = workers_.find(order.worker);
  if (found == workers_.end() || !found->second.is_up) return;
  auto& worker = found->second;
  socket_.send_to(worker.name, encode(worker.link.number(order.attempt, std::move(order.body))));
}

void Supervisor::forget(WorkerId id) {
  const auto node = workers_.extract(id);
  const auto& worker = node.mapped();
  if (ids_.erase(worker.name) > 0 && !worker.is_up) --starting_[worker.host];
}

void Supervisor::lose(WorkerId id, std::string reason) {
  if (const auto host = workers_.at(id).host; host != here) {
    reason = fmt::format("on {} {}", cluster_.hosts[host - 1].name, reason);
  }
  forget(id);
  events.emplace_back(schedule::WorkerLost{id, std::move(reason)});
}

void Supervisor::give_up(schedule::HostId host, std::string why) {
  placement_.give_up(host);
  hosts_given_up.push_back(std::move(why));
  std::vector<WorkerId> moving;
  for (const auto& [id, worker] : workers_) {
    if (worker.host == host) moving.push_back(id);
  }
  for (const WorkerId id : moving) {
    if (workers_.at(id).is_up) {
      lose(id, "is given up with its host");
    } else {
      forget(id);
      launch(id);
    }
  }
}

// A host that still runs other workers may only have turned one login away.
void Supervisor::fail_to_start(WorkerId id, const std::string& reason) {
  const auto host = workers_.at(id).host;
  forget(id);
  const bool is_alive = std::ranges::any_of(
      workers_, [&](const auto& entry) { return entry.second.host == host && entry.second.is_up; });
  if (!is_alive || ++failed_starts_[host] >= most_failed_starts) {
    give_up(host, fmt::format("no worker can be started on {}: {}", cluster_.hosts[host - 1].name,
                              reason));
  }
  launch(id);
}

// The coordinator has reached the server between two attempts, so it is not the server that is
// away.
bool Supervisor::is_cut_off_from_server(schedule::HostId host, uint64_t attempt) {
  const uint64_t before = std::exchange(failed_logons_[host], attempt);
  return before != 0 && before + 1 == attempt && !cluster_.has_local_files &&
         placement_.hosts_left() > 1;
}

void Supervisor::receive(const Packet& packet) {
  const auto found = ids_.find(packet.peer);
  if (found == ids_.end()) return;
  const WorkerId id = found->second;
  auto& worker = workers_.at(id);
  Report report;
  try {
    report = decode<Report>(packet.message);
  } catch (const Failure& failure) {
    return lose(id, std::string("sent a ") + failure.what());
  }
  const auto arrival = worker.link.receive(report, steady_now());
  if (arrival == Arrival::Gap) return lose(id, "lost a message");
  if (arrival == Arrival::Repeat) return;
  worker.cpu_seconds = report.cpu_seconds;
  if (!std::exchange(worker.is_up, true)) {
    --starting_[worker.host];
    failed_starts_.erase(worker.host);
    reached_.insert(worker.host);
    events.emplace_back(schedule::WorkerUp{id, worker.host});
  }
  if (std::holds_alternative<Ping>(report.body)) return;
  if (auto* fault = std::get_if<Fault>(&report.body); fault != nullptr && worker.host != here) {
    fault->message.insert(0, fmt::format("on {}: ", cluster_.hosts[worker.host - 1].name));
    if (fault->may_be_the_hosts && fault->kind == FaultKind::Fatal) {
      fault->kind = FaultKind::Transient;
    }
    if (fault->may_be_the_hosts && is_cut_off_from_server(worker.host, report.attempt)) {
      return give_up(worker.host, fault->message);
    }
  }
  events.emplace_back(schedule::Reported{id, report.attempt, std::move(report.body)});
}

void Supervisor::watch(WorkerId id, Worker& worker, Milliseconds now) {
  if (!worker.process) return start(id, worker);
  const auto ending = worker.process->poll();
  const bool is_starting = worker.host != here && !worker.is_up;
  const auto patience = reached_.contains(worker.host) ? start_patience : first_start_patience;
  if (!ending && (is_starting ? now - worker.started <= patience : !worker.link.is_silent(now))) {
    return;
  }
  const auto words = worker.process->last_words();
  const auto with_words = [&](const std::string& text) {
    return words.empty() ? text : fmt::format("{} ({})", text, words);
  };
  // The exit code of ssh or srun says little about the worker's.
  if (ending && worker.host == here) return lose(id, *ending);
  if (!is_starting) {
    return lose(id, with_words(ending ? "has ended"
                                      : fmt::format("was silent for {} seconds",
                                                    schedule::silence_limit.count())));
  }
  const auto* launcher = cluster_.launcher == Launcher::Ssh ? "ssh" : "srun";
  fail_to_start(id, !ending ? with_words(fmt::format("{} timed out after {} seconds", launcher,
                                                     patience.count()))
                    : words.empty() ? fmt::format("{} {}", launcher, *ending)
                                    : words);
}

void Supervisor::serve() {
  while (const auto packet = socket_.receive()) receive(*packet);
  if (!watch_.due()) return;
  const auto now = steady_now();
  const bool was_away = now - std::exchange(last_served_, now) > schedule::silence_limit / 2;
  const bool pings = ping_.due();
  for (auto next = workers_.begin(); next != workers_.end();) {
    const WorkerId id = next->first;
    if (was_away) next->second.link.excuse(next->second.started = now);
    watch(id, next->second, now);
    if (pings) send({id, 0, Ping{}});
    next = workers_.upper_bound(id);
  }
  workers_up_ =
      std::ranges::count_if(workers_, [](const auto& entry) { return entry.second.is_up; });
}

double Supervisor::cpu_seconds(WorkerId id) const {
  const auto found = workers_.find(id);
  return found == workers_.end() ? 0 : found->second.cpu_seconds;
}

}  // namespace convoy::launch
