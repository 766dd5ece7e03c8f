#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace convoy::process {

struct Account {
  uid_t user;
  gid_t group;
};

struct Command {
  std::vector<std::string> arguments;  // The first is the program's path.
  int input = -1;                      // Descriptors; -1 means /dev/null.
  int output = -1;
  int errors = 2;
  std::optional<Account> account;  // It then starts in the root folder, which it can surely enter.
  // By default it has only what libraries need, and so no secrets.
  std::optional<std::vector<std::string>> environment;
  bool ends_with_parent = false;  // With the very thread that starts it.
};

// A child in a process group of its own, so that Ctrl-C reaches the coordinator alone.
// Destroying it while it runs kills its group.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  ~Process();

  // How it ended, as in "exited with code 1", or nothing if it is running.
  std::optional<std::string> poll() { return reap(false); }
  // Waits, and returns whether it exited with code 0.
  bool succeeds();
  // Once it has ended: as a shell gives it in $?.
  int exit_code() const;
  // Once it has ended: whether something else has ended it, as opposed to a crash.
  bool was_killed() const;

 private:
  std::optional<std::string> reap(bool wait);

  pid_t pid_;
  std::optional<int> status_;
};

// The arguments of a shell that runs its standard input as one command. A command may hold secrets,
// and so must be no argument.
std::vector<std::string> shell_for_input();
// This process's environment, less whatever has one of `secrets` as its value.
std::vector<std::string> user_environment(const std::vector<std::string>& secrets);
// As one word that a POSIX shell takes literally.
std::string single_quoted(std::string_view text);
// The same, but as plain as a reader could wish.
std::string shell_word(const std::string& text);
// For a child's standard input.
Descriptor memory_file(std::string_view bytes);
// By which this process can open it anew.
std::string path_of(const Descriptor& file);

// Where this program's own commands are.
std::string program_folder();

}  // namespace convoy::process
