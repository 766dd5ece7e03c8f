#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "common/messages/control.h"
#include "common/transport/socket.h"

namespace convoy::run {

// Unwinds a job that was told to stop.
struct Stopped {};

// The commands that reach a running job: from twbcmd and twbkill, and as signals. SIGTERM is
// Terminate; Ctrl-C, a hang-up and a second SIGTERM are Kill.
class Steering {
 public:
  explicit Steering(const std::string& folder);

  // The next command to carry out. Status is answered here.
  std::optional<Command> next();
  // Tells all who are waiting that the commands taken so far have had their effect.
  void answer();
  void end(const std::string& outcome);

  // For use while blocked: throws Stopped if the job is to stop, and leaves other commands waiting.
  void check();
  // Where there is nothing to commit: answers all commands, and stays for as long as it is paused.
  void rest();
  void sleep(Milliseconds duration);
  // Runs `work` though the job is to stop: `check` throws only after `patience`, or on one more
  // signal or Kill.
  void clean_up(Milliseconds patience, const std::function<void()>& work);

  bool is_paused() const { return paused_; }
  Socket& socket() { return socket_; }

  // Says what the job is doing.
  std::function<std::string()> status = [] { return "starting"; };
  // Set while a Stream runs. Throws Failure to refuse.
  std::function<void(const Request&)> change_rate;

 private:
  struct Pending {
    Command command;
    std::string peer;  // Empty for a signal.
  };

  void receive();
  void reply(const std::string& peer, const Reply& message);

  Socket socket_;
  std::deque<Pending> waiting_;
  std::vector<Pending> taken_;
  bool paused_ = false;
  bool stopping_ = false;
  int signals_seen_ = 0;
  std::optional<Milliseconds> cleanup_deadline_;
};

}  // namespace convoy::run
