#include "coordinator/launch/stop_signals.h"

#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "common/failure.h"

namespace convoy::launch {
namespace {

std::atomic<bool> is_deferred = false;
std::atomic<int> first_signal = 0;
std::atomic<Milliseconds::rep> first_signal_time = 0;  // Set last.
std::atomic<const LastWords*> last_words = nullptr;

// A pipe that nobody reads must not hold the exit up.
void write_if_ready(int descriptor, std::string_view text) {
  pollfd item{descriptor, POLLOUT, 0};
  if (::poll(&item, 1, 0) <= 0 || item.revents != POLLOUT) return;
  [[maybe_unused]] const auto written = ::write(descriptor, text.data(), text.size());
}

[[noreturn]] void exit_now(int /*signal*/) {
  write_if_ready(STDERR_FILENO, "Error: the job was told to stop\n");
  if (const auto* words = last_words.exchange(nullptr)) words->write();
  ::_exit(static_cast<int>(ExitCode::Failed));
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigfillset(&action.sa_mask);
  ::sigaction(number, &action, nullptr);
}

void on_stop_signal(int number) {
  if (!is_deferred) exit_now(number);
  // Schedulers often signal a process and then its group, so a second signal means nothing more.
  if (int none = 0; !first_signal.compare_exchange_strong(none, number)) return;
  first_signal_time = steady_now().count();
  handle(SIGALRM, exit_now);
  constexpr auto microseconds = std::chrono::microseconds(process_exit_time).count();
  const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

// The first process of a container gets only the signals that it has a handler for.
void exit_on_stop_signals() {
  for (const int number : {SIGINT, SIGTERM}) handle(number, on_stop_signal);
  // nohup asks for hang-ups to be ignored.
  if (struct sigaction old{};
      ::sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN) {
    handle(SIGHUP, on_stop_signal);
  }
}

void defer_stop_signals() {
  is_deferred = true;
  exit_on_stop_signals();
}

void request_stop() { on_stop_signal(SIGINT); }

std::optional<StopRequest> stop_request() {
  const Milliseconds time(first_signal_time);
  if (time.count() == 0) return std::nullopt;
  return StopRequest{time, first_signal == SIGTERM};
}

bool has_been_stopping_for(Milliseconds duration) {
  const auto request = stop_request();
  return request && steady_now() - request->time >= duration;
}

LastWords::LastWords(int descriptor, std::string text)
    : descriptor_(descriptor), text_(std::move(text)) {
  last_words = this;
}

LastWords::~LastWords() { last_words = nullptr; }

void LastWords::write() const { write_if_ready(descriptor_, text_); }

}  // namespace convoy::launch
