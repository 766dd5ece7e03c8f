#pragma once

#include "common/messages/plan.h"
#include "common/process.h"
#include "coordinator/state/home.h"

namespace convoy::sandbox {

// A private PostgreSQL for trying scripts. It listens only on a socket that other users cannot
// reach, outlives the command that starts it, and keeps its data until it is removed.
class Sandbox {
 public:
  explicit Sandbox(const state::Home& home);

  // Makes and starts it if need be. Returns the parameters for logging on as its ordinary role.
  std::vector<Setting> start();
  // These return whether there was anything to do.
  bool stop();
  bool remove();

  // The path of one of PostgreSQL's programs.
  static std::string program(const std::string& name);

 private:
  std::string folder() const;
  void create();
  bool is_running() const;
  std::string socket_folder() const;
  bool run(std::vector<std::string> arguments) const;
  void hand_over(const std::string& path) const;

  std::string link_;  // In the home. It is the folder itself, unless the user is root.
  std::optional<process::Account> account_;
};

}  // namespace convoy::sandbox
