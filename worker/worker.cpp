#include "worker/worker.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <ctime>

#include "common/environment.h"
#include "common/file_operations/run.h"
#include "common/messages/codec.h"
#include "common/text.h"
#include "common/transport/addresses.h"
#include "common/transport/sequence.h"
#include "common/transport/socket.h"
#include "worker/attempt.h"

namespace convoy {
namespace {

constexpr unsigned exit_grace_seconds = 5;

bool is_readable(int descriptor) {
  pollfd item{descriptor, POLLIN, 0};
  return ::poll(&item, 1, 0) > 0;
}

// In a partition its standard input never closes.
constexpr Seconds silence_limit{20};

Socket reach_coordinator(const Bootstrap& bootstrap, int lifeline) {
  auto endpoint = bootstrap.coordinator;
  if (!endpoint.local.empty()) return Socket::connect(endpoint.local, bootstrap.name);
  for (const auto& words :
       {environment("SLURM_LAUNCH_NODE_IPADDR"), environment("SSH_CONNECTION")}) {
    prefer_address(endpoint.addresses, words.substr(0, words.find(' ')));
  }
  auto socket = Socket::dial(endpoint, bootstrap.keys, bootstrap.name, [&] {
    if (is_readable(lifeline)) throw Failure("its standard input has closed");
  });
  if (socket) return std::move(*socket);
  throw Failure(fmt::format(
      "cannot reach the coordinator on port {} of {}; --listen and --ports choose others",
      endpoint.port, join(endpoint.addresses, " or ")));
}

// On a thread, since it may outlast the coordinator's patience with a silent worker.
std::jthread start_file_operation(uint64_t number, FileOperation operation,
                                  Mailbox<Report>& reports) {
  return std::jthread(
      [number, operation = std::move(operation), &reports](const std::stop_token& stop) {
        try {
          reports.put({.attempt = number, .body = run_file_operation(operation, [&] {
                                            if (stop.stop_requested()) throw Stopped();
                                          })});
        } catch (const Stopped&) {
          return;
        }
      });
}

// An instance that is stuck in a system call must not keep an orphan alive.
struct ExitDeadline {
  ~ExitDeadline() { ::alarm(exit_grace_seconds); }
};

}  // namespace

void serve_coordinator(const Bootstrap& bootstrap, int lifeline) {
  auto socket = reach_coordinator(bootstrap, lifeline);
  const Links links(bootstrap, socket.endpoint());
  Sequence sequence;
  Mailbox<Report> reports;
  std::optional<Attempt> attempt;
  std::jthread operation;
  const ExitDeadline deadline;
  Pace ping(ping_interval);
  reports.put({.body = Ping{}});

  for (auto last_heard = steady_now(); !is_readable(lifeline);) {
    while (const auto packet = socket.receive()) {
      last_heard = steady_now();
      auto order = decode<Order>(packet->message);
      const auto arrival = sequence.receive(order.sequence);
      if (arrival == Arrival::Gap) throw Failure("an order from the coordinator was lost");
      if (arrival == Arrival::Repeat || std::holds_alternative<Ping>(order.body)) continue;
      if (auto* begin = std::get_if<Begin>(&order.body)) {
        attempt.emplace(order.attempt, std::move(*begin), links, reports);
      } else if (auto* wanted = std::get_if<FileOperation>(&order.body)) {
        operation = {};
        operation = start_file_operation(order.attempt, std::move(*wanted), reports);
      } else if (std::holds_alternative<End>(order.body)) {
        attempt.reset();
      } else if (attempt && attempt->number() == order.attempt) {
        attempt->dispatch(std::move(order.body));
      }
    }
    if (socket.is_broken() ||
        (!bootstrap.working_folder.empty() && steady_now() - last_heard > silence_limit)) {
      throw Failure("the link to the coordinator is lost");
    }
    if (ping.due()) reports.put({.body = Ping{}});
    while (auto report = reports.take()) {
      report->sequence = sequence.next_to_send();
      report->cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
      socket.send(encode(*report));
    }
    Socket::wait({&socket}, {reports.fd(), lifeline}, ping_interval / 2);
  }
}

}  // namespace convoy
