#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace convoy::api {

// Throws Error if the result is negative.
int checked(int result, const char* verb);

// Both ends of a new pipe, the one for reading first, or of a new pair of sockets. Throws Error.
std::pair<Descriptor, Descriptor> make_pipe();
std::pair<Descriptor, Descriptor> make_socket_pair();

// A child in a session of its own. It is interrupted and waited for when this is destroyed, and
// interrupted if this program dies.
class Process {
 public:
  // The child has `files` as its descriptors from 0 on, with /dev/null for each that is negative.
  // Throws Error.
  Process(std::vector<std::string> words, std::vector<int> files);
  Process(const Process&) = delete;
  ~Process();

  // As Ctrl-C would.
  void interrupt() const;
  // It becomes readable when the child has ended.
  int fd() const { return handle_.get(); }
  // The exit code. Nothing if a signal has ended the child, or it has been waited for before.
  std::optional<int> wait() const;

 private:
  Descriptor lifeline_;
  Descriptor handle_;  // Which cannot be mistaken for another process, as an id can.
};

}  // namespace convoy::api
