#include "coordinator/run/context/steering.h"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "common/failure.h"
#include "common/messages/codec.h"
#include "coordinator/state/registry.h"

namespace convoy::run {
namespace {

constexpr Milliseconds look_interval{50};

std::atomic<int> signal_count = 0;
std::atomic<int> last_signal = 0;

void note_signal(int number) {
  last_signal = number;
  ++signal_count;
}

bool stops(Command command) { return command == Command::Terminate || command == Command::Kill; }

}  // namespace

Steering::Steering(const std::string& folder)
    : socket_(Socket::listen(state::command_endpoint(folder))) {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  // nohup asks for hang-ups to be ignored.
  if (struct sigaction old{};
      ::sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN) {
    ::sigaction(SIGHUP, &action, nullptr);
  }
  // A wrapper that stops reading the console must not end a load.
  std::signal(SIGPIPE, SIG_IGN);
}

void Steering::reply(const std::string& peer, const Reply& message) {
  if (!peer.empty()) socket_.send_to(peer, encode(message));
}

void Steering::receive() {
  if (const int count = signal_count; count > signals_seen_) {
    signals_seen_ = count;
    waiting_.push_back({last_signal == SIGTERM && count == 1 ? Command::Terminate : Command::Kill});
    if (cleanup_deadline_) cleanup_deadline_ = steady_now();
  }
  while (const auto packet = socket_.receive()) {
    try {
      const auto request = decode<Request>(packet->message);
      const auto command = request.command;
      if (command == Command::Rate) {
        if (!change_rate) throw Failure("the job is not running a Stream operator");
        change_rate(request);
        reply(packet->peer, {true, "the rate is changed"});
      } else if (command == Command::Status) {
        reply(packet->peer, {true, status()});
      } else {
        waiting_.push_back({command, packet->peer});
        if (command == Command::Kill && cleanup_deadline_) cleanup_deadline_ = steady_now();
      }
    } catch (const Failure& failure) {
      reply(packet->peer, {false, failure.what()});
    }
  }
}

std::optional<Command> Steering::next() {
  receive();
  if (waiting_.empty()) return std::nullopt;
  const auto command = taken_.emplace_back(std::move(waiting_.front())).command;
  waiting_.pop_front();
  if (command == Command::Pause || command == Command::Resume) paused_ = command == Command::Pause;
  stopping_ |= stops(command);
  return command;
}

void Steering::answer() {
  // Those who stop the job are answered when it has stopped.
  std::erase_if(taken_, [&](const Pending& pending) {
    if (!stops(pending.command)) reply(pending.peer, {true, status()});
    return !stops(pending.command);
  });
}

void Steering::end(const std::string& outcome) {
  while (next()) {
  }
  for (const auto& pending : std::exchange(taken_, {})) reply(pending.peer, {true, outcome});
}

void Steering::check() {
  receive();
  if (cleanup_deadline_ ? steady_now() >= *cleanup_deadline_
                        : std::any_of(waiting_.begin(), waiting_.end(), [](const Pending& pending) {
                            return stops(pending.command);
                          })) {
    throw Stopped();
  }
}

void Steering::rest() {
  while (true) {
    while (next()) {
    }
    if (stopping_) throw Stopped();
    answer();
    if (!paused_) return;
    Socket::wait({&socket_}, {}, look_interval);
  }
}

void Steering::sleep(Milliseconds duration) {
  for (const auto end = steady_now() + duration; steady_now() < end; check()) {
    Socket::wait({&socket_}, {}, std::min(duration, look_interval));
  }
}

void Steering::clean_up(Milliseconds patience, const std::function<void()>& work) {
  receive();
  cleanup_deadline_ = steady_now() + patience;
  const auto reset = [](std::optional<Milliseconds>* deadline) { deadline->reset(); };
  const std::unique_ptr<std::optional<Milliseconds>, decltype(reset)> on_leaving(
      &cleanup_deadline_);
  work();
}

}  // namespace convoy::run
