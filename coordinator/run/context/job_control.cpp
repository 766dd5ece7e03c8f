#include "coordinator/run/context/job_control.h"

#include <algorithm>
#include <csignal>

#include "common/failure.h"
#include "common/messages/codec.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/state/registry.h"

namespace convoy::run {
namespace {

constexpr Milliseconds look_interval{50};

Milliseconds grace_of(Command stop) { return Milliseconds(stop == Command::Kill ? 200 : 5000); }

bool stops(Command command) { return command == Command::Terminate || command == Command::Kill; }

}  // namespace

JobControl::JobControl(const std::string& folder, log::JobLog& log,
                       std::optional<Seconds> lock_timeout)
    : socket_(Socket::listen(state::command_endpoint(folder))),
      while_waiting_{[&log](const std::string& text) { log.notice(text); }, lock_timeout,
                     [this] { check(); }} {
  launch::defer_stop_signals();
  // A wrapper that stops reading the console must not end a load.
  std::signal(SIGPIPE, SIG_IGN);
}

void JobControl::reply(const std::string& peer, const Reply& message) {
  if (!peer.empty()) socket_.send_to(peer, encode(message));
}

void JobControl::receive() {
  if (launch::stop_request() && !std::exchange(has_seen_signal_, true)) {
    // Ahead of any command that would commit.
    waiting_.push_front({Command::Kill});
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
        if (command == Command::Kill) launch::request_stop();
      }
    } catch (const Failure& failure) {
      reply(packet->peer, {false, failure.what()});
    }
  }
}

std::optional<Command> JobControl::next() {
  receive();
  if (waiting_.empty()) return std::nullopt;
  const auto command = taken_.emplace_back(std::move(waiting_.front())).command;
  waiting_.pop_front();
  if (command == Command::Pause || command == Command::Resume) paused_ = command == Command::Pause;
  stopping_ |= stops(command);
  return command;
}

void JobControl::answer() {
  // Those who stop the job are answered when it has stopped.
  std::erase_if(taken_, [&](const Pending& pending) {
    if (!stops(pending.command)) reply(pending.peer, {true, status()});
    return !stops(pending.command);
  });
}

void JobControl::end(const std::string& outcome) {
  while (next()) {
  }
  for (const auto& pending : std::exchange(taken_, {})) reply(pending.peer, {true, outcome});
}

void JobControl::report(const RecordCounts& counts) {
  if (observer == nullptr) return;
  observer->progressed(counts);
  // A checkpoint that is under way stays among the taken commands until it is done.
  if (waiting_.empty() && taken_.empty() && observer->wants_checkpoint()) {
    waiting_.push_back({Command::Checkpoint});
  }
}

void JobControl::check() {
  receive();
  if (launch::has_been_stopping_for(launch::clean_up_time)) throw Stopped();
  if (cleanup_deadline_
          ? steady_now() >= *cleanup_deadline_
          : std::any_of(waiting_.begin(), waiting_.end(), [&](const Pending& pending) {
              return stops(pending.command) &&
                     (!lets_finish_ || steady_now() >= pending.time + grace_of(pending.command));
            })) {
    throw Stopped();
  }
}

void JobControl::rest() {
  while (true) {
    while (next()) {
    }
    if (stopping_) throw Stopped();
    answer();
    if (!paused_) return;
    Socket::wait({&socket_}, {}, look_interval);
  }
}

void JobControl::sleep(Milliseconds duration) {
  for (const auto end = steady_now() + duration; steady_now() < end; check()) {
    Socket::wait({&socket_}, {}, std::min(duration, look_interval));
  }
}

void JobControl::let_finish(const std::function<void()>& work) {
  lets_finish_ = true;
  const std::shared_ptr<void> on_leaving(nullptr, [&](auto) { lets_finish_ = false; });
  work();
}

void JobControl::clean_up(Milliseconds patience, const std::function<void()>& work) {
  receive();
  const auto outer = cleanup_deadline_;
  cleanup_deadline_ = std::min(steady_now() + patience, outer.value_or(Milliseconds::max()));
  const std::shared_ptr<void> on_leaving(nullptr, [&](auto) { cleanup_deadline_ = outer; });
  work();
}

}  // namespace convoy::run
