#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "common/messages/control.h"
#include "common/transport/socket.h"
#include "coordinator/log/job_log.h"
#include "coordinator/run/context/observer.h"
#include "coordinator/run/context/waiting.h"

namespace convoy::run {

// Unwinds a job that was told to stop.
struct Stopped {};

// The commands that reach a running job: from twbcmd and twbkill, and as signals. A signal
// is Kill, and both start the clock of launch/stop_signals.h.
class JobControl {
 public:
  JobControl(const std::string& folder, log::JobLog& log, std::optional<Seconds> lock_timeout);
  JobControl(const JobControl&) = delete;

  // The next command to carry out. Status is answered here.
  std::optional<Command> next();
  // Tells all who are waiting that the commands taken so far have had their effect.
  void answer();
  void end(const std::string& outcome);
  // Tells the observer, and adds a Checkpoint to the commands if it wants one.
  void report(const RecordCounts& counts);

  // For use while blocked: throws Stopped if the job is to stop, and leaves other commands waiting.
  void check();
  // Where there is nothing to commit: answers all commands, and stays for as long as it is paused.
  void rest();
  void sleep(Milliseconds duration);
  // Runs `work` though the job is to stop: `check` throws only after `patience`, or when the
  // time that a signal or Kill leaves is up. A clean-up inside another ends no later than that one.
  void clean_up(Milliseconds patience, const std::function<void()>& work);
  // Runs a query that is usually quick, and gives it a moment to end if the job is to stop.
  // Breaking it off would cost the session, and with that the last commit.
  void let_finish(const std::function<void()>& work);

  // For the job's sessions. It refers to this object.
  const Waiting& waiting() const { return while_waiting_; }
  bool is_paused() const { return paused_; }
  Socket& socket() { return socket_; }

  // Says what the job is doing.
  std::function<std::string()> status = [] { return "starting"; };
  // Set while a Stream runs. Throws Failure to refuse.
  std::function<void(const Request&)> change_rate;
  Observer* observer = nullptr;

 private:
  struct Pending {
    Command command;
    std::string peer;  // Empty for a signal.
    Milliseconds time = steady_now();
  };

  void receive();
  void reply(const std::string& peer, const Reply& message);

  bool lets_finish_ = false;
  Socket socket_;
  Waiting while_waiting_;
  std::deque<Pending> waiting_;
  std::vector<Pending> taken_;
  bool paused_ = false;
  bool stopping_ = false;
  bool has_seen_signal_ = false;
  std::optional<Milliseconds> cleanup_deadline_;
};

}  // namespace convoy::run
