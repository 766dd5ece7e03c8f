#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/file.h"
#include "common/messages/layout.h"

namespace convoy::plan {

// Gives the path of a file that has all that comes through a pipe. It is asked once for each
// member.
using CopyPipe = std::function<std::string(const std::string& pipe)>;

// Turns names and patterns into the paths of inputs, for a script's FileName and for the arguments
// of convoy load alike. A member of an archive has a path such as data.zip/a.csv. Calls throw
// Failure.
struct NameExpander {
  // Is called now and then during a long wait, and may throw.
  std::function<void()> while_waiting;
  // Without it, a path that leads into a pipe is left as it is.
  CopyPipe copy_pipe;

  // The files in order of name, and the members of each archive in its own order. A pattern leads
  // into an archive only if it names that with no wildcard, or with an archive's ending.
  std::vector<std::string> matching_files(const std::string& pattern) const;

  // The member that `path` names, or all members if it is an archive. Nothing if it is an input by
  // itself, as is a zip file with one member. A member has its own size and the archive's time.
  std::optional<std::vector<FileStamp>> members_of(const std::string& path) const;
  // Whether there is a file or a member of just this name, which is then not taken as a pattern.
  bool exists(const std::string& path) const;
};

// Whether it can be read only once: a FIFO or one of this process's own descriptors, or a member of
// an archive that comes through one.
bool is_pipe(const std::string& path);
// The archive if `path` names a member, and otherwise `path`.
std::string file_of(const std::string& path);

}  // namespace convoy::plan
