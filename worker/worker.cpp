#include "worker/worker.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <ctime>

#include "common/messages/codec.h"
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

}  // namespace

void serve_coordinator(const Bootstrap& bootstrap, int lifeline) {
  auto socket = Socket::connect(bootstrap.endpoint, bootstrap.name);
  Sequence sequence;
  Mailbox<Report> reports;
  std::optional<Attempt> attempt;
  Pace ping(ping_interval);
  reports.put({.body = Ping{}});

  while (!is_readable(lifeline)) {
    while (const auto packet = socket.receive()) {
      auto order = decode<Order>(packet->message);
      const auto arrival = sequence.receive(order.sequence);
      if (arrival == Arrival::Gap) throw Failure("an order from the coordinator was lost");
      if (arrival == Arrival::Repeat || std::holds_alternative<Ping>(order.body)) continue;
      if (auto* begin = std::get_if<Begin>(&order.body)) {
        attempt.emplace(
            order.attempt, std::move(*begin),
            fmt::format("ipc://{}/{}.{}", bootstrap.folder, bootstrap.name, order.attempt),
            reports);
      } else if (std::holds_alternative<End>(order.body)) {
        attempt.reset();
      } else if (attempt && attempt->number() == order.attempt) {
        attempt->dispatch(std::move(order.body));
      }
    }
    if (ping.due()) reports.put({.body = Ping{}});
    while (auto report = reports.take()) {
      report->sequence = sequence.next_to_send();
      report->cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
      socket.send(encode(*report));
    }
    Socket::wait({&socket}, {reports.fd(), lifeline}, ping_interval / 2);
  }
  // An instance that is stuck in a system call must not keep an orphan alive.
  ::alarm(exit_grace_seconds);
}

}  // namespace convoy
