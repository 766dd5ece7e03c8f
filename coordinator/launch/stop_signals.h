#pragma once

// SIGTERM, Ctrl-C and a hang-up end the process within two seconds. Its parts wind up in turn, each
// by its own deadline, and a timer ends a process that is stuck where nothing looks for signals.
// That is as safe as SIGKILL: the next run puts things in order.

#include <optional>
#include <string>

#include "common/clock.h"

namespace convoy::launch {

// Counted from the first signal.
constexpr Milliseconds last_checkpoint_time{600};  // For its commit to begin.
constexpr Milliseconds last_commit_time{1300};
constexpr Milliseconds clean_up_time{1600};
constexpr Milliseconds workers_exit_time{1700};
constexpr Milliseconds process_exit_time{1850};

struct StopRequest {
  Milliseconds time;  // As of steady_now.
  bool is_sigterm;
};

// For as long as there is nothing to undo: a signal ends the process at once, with exit code 12.
// Does nothing after `defer_stop_signals`.
void exit_on_stop_signals();
// From now on a signal only starts the clock, and shows in `stop_request`.
void defer_stop_signals();
// Has the effect of Ctrl-C after `defer_stop_signals`.
void request_stop();

// The first one. Any thread may ask.
std::optional<StopRequest> stop_request();
bool has_been_stopping_for(Milliseconds duration);

// While it lives, a process that a signal ends abruptly writes the text there first. One at a time.
class LastWords {
 public:
  LastWords(int descriptor, std::string text);
  LastWords(const LastWords&) = delete;
  ~LastWords();

  // Safe in a signal handler.
  void write() const;

 private:
  int descriptor_;
  std::string text_;
};

}  // namespace convoy::launch
