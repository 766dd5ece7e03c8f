#include "coordinator/launch/worker_pool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "common/messages/codec.h"

namespace convoy::launch {
namespace {

constexpr Seconds exit_patience{2};

std::string control_endpoint(const std::string& folder) { return "ipc://" + folder + "/workers"; }

}  // namespace

WorkerPool::WorkerPool(const std::string& folder)
    : folder_(folder), socket_(Socket::listen(control_endpoint(folder))) {}

WorkerPool::~WorkerPool() {
  for (auto& [id, worker] : workers_) worker.lifeline = Descriptor();
  const auto deadline = steady_now() + exit_patience;
  for (auto& [id, worker] : workers_) {
    while (!worker.process.poll() && steady_now() < deadline) {
      std::this_thread::sleep_for(Milliseconds(1));
    }
  }
}

void WorkerPool::launch(schedule::WorkerId id) {
  if (const auto found = workers_.find(id); found != workers_.end()) {
    if (found->second.is_up && !found->second.process.poll()) {
      events_.emplace_back(schedule::WorkerUp{id});
    }
    // One that died between steps has cost nothing.
    if (!found->second.is_up || !found->second.process.poll()) return;
    workers_.erase(found);
  }
  const auto name = fmt::format("w{}", ++launched_);
  const auto bootstrap =
      encode(Bootstrap{.name = name, .endpoint = control_endpoint(folder_), .folder = folder_});
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw file_failure("convoy-worker", "start");
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  if (::write(writing.get(), bootstrap.data(), bootstrap.size()) < 0) {
    throw file_failure("convoy-worker", "start");
  }
  workers_.try_emplace(
      id, name, Command{.arguments = {program_folder() + "/convoy-worker"}, .input = reading.get()},
      std::move(writing));
}

void WorkerPool::send(schedule::Send order) {
  const auto found = workers_.find(order.worker);
  if (found == workers_.end() || !found->second.is_up) return;
  auto& worker = found->second;
  socket_.send_to(worker.name, encode(worker.link.number(order.attempt, std::move(order.body))));
}

void WorkerPool::lose(schedule::WorkerId id, std::string reason) {
  workers_.erase(id);
  events_.emplace_back(schedule::WorkerLost{id, std::move(reason)});
}

void WorkerPool::receive(const Packet& packet) {
  const auto found = std::find_if(workers_.begin(), workers_.end(), [&](const auto& entry) {
    return entry.second.name == packet.peer;
  });
  if (found == workers_.end()) return;
  auto& [id, worker] = *found;
  auto report = decode<Report>(packet.message);
  const auto arrival = worker.link.receive(report, steady_now());
  if (arrival == Arrival::Gap) return lose(id, "lost a message");
  if (arrival == Arrival::Repeat) return;
  worker.cpu_seconds = report.cpu_seconds;
  if (!std::exchange(worker.is_up, true)) events_.emplace_back(schedule::WorkerUp{id});
  events_.emplace_back(schedule::Reported{id, report.attempt, std::move(report.body)});
}

std::vector<schedule::Event> WorkerPool::poll() {
  while (const auto packet = socket_.receive()) receive(*packet);
  const auto now = steady_now();
  const bool was_away = now - std::exchange(last_poll_, now) > schedule::silence_limit / 2;
  const bool pings = ping_.due();
  for (auto next = workers_.begin(); next != workers_.end();) {
    auto& [id, worker] = *next++;
    if (was_away) worker.link.excuse(now);
    if (auto ending = worker.process.poll()) {
      lose(id, std::move(*ending));
    } else if (worker.link.is_silent(now)) {
      lose(id, fmt::format("was silent for {} seconds", schedule::silence_limit.count()));
    } else if (pings) {
      send({id, 0, Ping{}});
    }
  }
  return std::exchange(events_, {});
}

double WorkerPool::cpu_seconds(schedule::WorkerId id) const {
  const auto found = workers_.find(id);
  return found == workers_.end() ? 0 : found->second.cpu_seconds;
}

}  // namespace convoy::launch
