#include "coordinator/run/transfer/publishing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "common/charset.h"
#include "common/file.h"
#include "common/formats/field_layout.h"
#include "common/formats/output_names.h"
#include "common/text.h"
#include "coordinator/run/context/dead_end.h"
#include "coordinator/run/transfer/staging.h"

namespace convoy::run {
namespace {

namespace fs = std::filesystem;
using Callback = std::function<void()>;

constexpr size_t block_bytes = size_t{1} << 20;
constexpr int pause_ms = 20;

template <class Take>
void for_each_block(const std::string& path, const Callback& while_waiting, Take take) {
  File file(path, O_RDONLY);
  Buffer block;
  char* const bytes = block.room(block_bytes);
  while (const size_t count = file.read(bytes, block_bytes)) {
    take(std::string_view(bytes, count));
    while_waiting();
  }
}

// Neither the wait for a pipe's reader nor a slow one may keep the job from hearing a command.
void copy_to_pipe(const Output& output, const Callback& while_waiting) {
  const auto open = [&] {
    return ::open(output.path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
  };
  int fd = output.path == "/dev/stdout" ? ::dup(STDOUT_FILENO) : open();
  for (std::error_code ignored; fd < 0 && errno == ENXIO && fs::is_fifo(output.path, ignored);
       fd = open()) {
    ::poll(nullptr, 0, pause_ms);
    while_waiting();
  }
  if (fd < 0) throw file_failure(output.path, "open");
  const Descriptor stream(fd);
  for_each_block(output.staged_path, while_waiting, [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = ::write(fd, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
        continue;
      }
      if (errno != EAGAIN && errno != EINTR) throw file_failure(output.path, "write");
      pollfd room{fd, POLLOUT, 0};
      ::poll(&room, 1, pause_ms);
      while_waiting();
    }
  });
}

void take_permissions(const std::string& path, const struct stat& old) {
  // Only root can give a file away, but any member can keep its group.
  if (::chown(path.c_str(), old.st_uid, old.st_gid) != 0) {
    std::ignore = ::chown(path.c_str(), static_cast<uid_t>(-1), old.st_gid);
  }
  if (::chmod(path.c_str(), old.st_mode & 0777) != 0 && errno != EPERM) {
    throw file_failure(path, "protect");
  }
}

void replace(const std::string& staged_path, const std::string& path,
             const Callback& while_waiting) {
  struct stat old {};
  const bool had_file = ::stat(path.c_str(), &old) == 0;
  if (had_file) take_permissions(staged_path, old);
  if (::rename(staged_path.c_str(), path.c_str()) == 0) return;
  if (errno != EXDEV) throw file_failure(path, "replace");
  PendingFile copy(path, had_file ? old.st_mode & 0777 : 0666);
  for_each_block(staged_path, while_waiting, [&](std::string_view bytes) { copy.write(bytes); });
  copy.publish();
  if (had_file) take_permissions(path, old);
}

std::string missing_line_end(const WriterPlan& plan, const Output& output, File& file) {
  if (!is_text_file(plan) || output_compression_of(output.path) != OutputCompression::None) {
    return "";
  }
  std::string end(std::min<uint64_t>(output.starting_length, 4), '\0');
  file.read_at(end.data(), end.size(), output.starting_length - end.size());
  return lacks_line_end(end, plan.charset) ? in_charset("\n", plan.charset) : "";
}

// What lies past the starting length is kept as far as it is what an earlier try wrote. Anything
// else there is someone else's, and is never cut off.
void append(const WriterPlan& plan, Output& output, const Publisher& publisher) {
  const auto& while_waiting = publisher.while_waiting;
  File file(output.path, O_RDWR | O_APPEND | O_CREAT, 0666);
  while (!file.try_lock()) {
    ::poll(nullptr, 0, pause_ms);
    while_waiting();
  }
  // Under the lock, since other jobs may be adding to the file too.
  if (std::exchange(output.publication, Publication::Begun) == Publication::Waiting) {
    output.starting_length = file.stamp().size;
    publisher.store();
  }
  const auto changed = [&] {
    return DeadEnd(
        printable(output.path) + ": the file changed after this job had begun to add to it",
        fmt::format("this job's rows begin at byte {}, and {} has them all: fix the file, and "
                    "give up this run",
                    output.starting_length, printable(output.staged_path)));
  };
  const uint64_t length = file.stamp().size;
  if (length < output.starting_length) throw changed();
  uint64_t at = output.starting_length;
  bool owns_the_end = length == at;
  std::string found;
  const auto add = [&](std::string_view bytes) {
    found.resize(std::min<uint64_t>(bytes.size(), length - std::min(at, length)));
    file.read_at(found.data(), found.size(), at);
    if (!bytes.starts_with(found)) throw changed();
    at += bytes.size();
    owns_the_end = at >= length;
    file.write(bytes.substr(found.size()));
  };
  try {
    if (fs::file_size(output.staged_path) > 0) add(missing_line_end(plan, output, file));
    for_each_block(output.staged_path, while_waiting, add);
    if (::fsync(file.fd()) != 0) throw file_failure(output.path, "write");
  } catch (...) {
    if (owns_the_end && ::ftruncate(file.fd(), static_cast<off_t>(output.starting_length)) == 0) {
      output.publication = Publication::Waiting;
      publisher.store();
    }
    throw;
  }
}

// False if there is a file to add to after all.
bool create(const Output& output) {
  const auto path = real_path(output.path);
  if (::renameat2(AT_FDCWD, output.staged_path.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) !=
      0) {
    return false;
  }
  sync_path(path.parent_path());
  return true;
}

// Only a rename that was not recorded in time explains a staged file that is gone.
void check_renamed(const Output& output) {
  if (!is_stream(output.path) && path_exists(output.path) &&
      File(output.path, O_RDONLY).stamp().modified_ns == output.modified_ns) {
    return;
  }
  throw DeadEnd(fmt::format("{}: the rows that were to be published there are gone from {}",
                            printable(output.path), printable(output.staged_path)),
                "check the step's other targets, and start the job over after giving this run up");
}

// Before the records that name them.
void publish_lobs(const WriterPlan& plan, const Callback& while_waiting) {
  if (!path_exists(lob_staging(plan))) return;
  for (const auto& entry : fs::directory_iterator(lob_staging(plan))) {
    replace(entry.path(), plan.lobs.folder / entry.path().filename(), while_waiting);
    while_waiting();
  }
  sync_path(plan.lobs.folder);
}

}  // namespace

std::vector<std::string> stale_parts(const WriterPlan& plan, const std::vector<Output>& outputs,
                                     const std::function<bool(const std::string&)>& exists) {
  std::vector<std::string> stale;
  if (plan.appends) return stale;
  std::set<std::string> seen;
  for (const auto& output : outputs) seen.insert(output.path);
  const auto is_there = [&](uint32_t instance, uint32_t part) {
    const auto path = output_path(plan, instance, part);
    if (!exists(path)) return false;
    if (seen.insert(path).second) stale.push_back(path);
    return true;
  };
  for (uint32_t instance = 1; is_there(instance, 1) || instance < plan.instances; ++instance) {
    for (uint32_t part = 2; plan.max_file_bytes != unlimited && is_there(instance, part);) ++part;
    if (plan.instances == 1) break;
  }
  return stale;
}

void note_times(std::vector<Output>& outputs) {
  for (auto& output : outputs) {
    if (path_exists(output.staged_path)) {
      output.modified_ns = File(output.staged_path, O_RDONLY).stamp().modified_ns;
    }
  }
}

std::vector<std::string> publish(const WriterPlan& plan, std::vector<Output>& outputs,
                                 const Publisher& publisher) {
  publish_lobs(plan, publisher.while_waiting);
  for (auto& output : outputs) {
    if (output.publication == Publication::Done) continue;
    if (!path_exists(output.staged_path)) {
      check_renamed(output);
    } else if (is_stream(output.path)) {
      output.publication = Publication::Begun;
      publisher.store();
      copy_to_pipe(output, publisher.while_waiting);
    } else if (!output.appends) {
      const auto path = real_path(output.path);
      replace(output.staged_path, path, publisher.while_waiting);
      sync_path(path.parent_path());
    } else if (!create(output)) {
      append(plan, output, publisher);
    }
    output.publication = Publication::Done;
    if (output.appends || is_stream(output.path)) publisher.store();
  }
  return stale_parts(plan, outputs, path_exists);
}

void release_reader(const WriterPlan& plan) {
  std::error_code ignored;
  if (fs::is_fifo(plan.path, ignored)) {
    Descriptor(::open(plan.path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  }
}

}  // namespace convoy::run
