#include "coordinator/run/output_files.h"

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
#include "coordinator/run/dead_end.h"

namespace convoy::run {
namespace {

namespace fs = std::filesystem;
using Callback = std::function<void()>;

constexpr size_t block_bytes = size_t{1} << 20;
constexpr int pause_ms = 20;

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

// Follows links, even to a file that is yet to be made.
fs::path real_path(fs::path path) {
  std::error_code error;
  for (int links = 0; links < 40 && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return fs::absolute(path);
}

void check_folder(const fs::path& folder, const std::string& shown_path) {
  if (::access((folder / ".").c_str(), W_OK | X_OK) == 0) return;
  auto failure = file_failure(shown_path, "write");
  failure.hint =
      fmt::format("the folder {} must exist and take new files", printable(folder.string()));
  throw Failure(failure);
}

// What is added must be read in the same way as what is there.
void check_appendable(const WriterPlan& plan, const std::string& path) {
  File file(path, O_RDONLY);
  const uint64_t size = file.stamp().size;
  std::string start(4, '\0');
  start.resize(file.read(start.data(), start.size()));
  const auto refuse = [&](std::string_view problem, const std::string& hint) {
    return Failure(fmt::format("{}: cannot append: {}", printable(path), problem), hint);
  };
  const auto packing = start.starts_with("\x1F\x8B\x08") ? Packing::Gzip
                       : start == "\x28\xB5\x2F\xFD"     ? Packing::Zstd
                       : start == "PK\3\4"               ? Packing::Zip
                                                         : Packing::None;
  if (size > 0 && packing != packing_of(path)) {
    throw refuse("the file is not packed as its name says", "rename it, or write to another file");
  }
  if (size == 0 || packing != Packing::None || !is_text_file(plan)) return;
  const auto marked = start.starts_with(utf8_mark) ? "UTF-8" : utf16_by_mark(start);
  const auto written = plan.charset.empty() ? "UTF-8" : ordered_charset(plan.charset);
  if (!marked.empty() && marked != written && !written.starts_with("UTF-32")) {
    throw refuse(fmt::format("the file is in {}, and the job writes {}", marked, written),
                 "start the script with USING CHARACTER SET " + replace_all(marked, "-", ""));
  }
  char last = 0;
  file.read_at(&last, 1, size - 1);
  if (last == '\x1A' && written == "UTF-8")
    throw refuse("the file ends with Ctrl-Z", "remove that last byte");
}

void check_writable(const WriterPlan& plan, const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw Failure(printable(path) + ": cannot write: it is a folder", "FileName must name a file");
  }
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw file_failure(path, "write");
  if (is_stream(path)) return;
  check_folder(real_path(path).parent_path(), path);
  if (plan.appends && exists(path)) check_appendable(plan, path);
}

void sync(const std::string& path) {
  if (::fsync(File(path, O_RDONLY).fd()) != 0) throw file_failure(path, "write");
}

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
void pour(const Output& output, const Callback& while_waiting) {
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
  if (!is_text_file(plan) || packing_of(output.path) != Packing::None) return "";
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
        fmt::format("this job's rows begin at byte {}, and {} has them all: mend the file, and "
                    "give up this run with twbrmcp",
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
      0)
    return false;
  sync(path.parent_path());
  return true;
}

// Only a rename that was not recorded in time explains a staged file that is gone.
void check_renamed(const Output& output) {
  if (!is_stream(output.path) && exists(output.path) &&
      File(output.path, O_RDONLY).stamp().modified_ns == output.modified_ns)
    return;
  throw DeadEnd(fmt::format("{}: the rows that were to be published there are gone from {}",
                            printable(output.path), printable(output.staged_path)),
                "check the step's other targets, and start the job over after twbrmcp");
}

// Before the records that name them.
void publish_lobs(const WriterPlan& plan, const Callback& while_waiting) {
  if (!exists(lob_staging(plan))) return;
  for (const auto& entry : fs::directory_iterator(lob_staging(plan))) {
    replace(entry.path(), plan.lobs.folder / entry.path().filename(), while_waiting);
    while_waiting();
  }
  sync(plan.lobs.folder);
}

std::vector<std::string> stale_parts(const WriterPlan& plan, const std::vector<Output>& outputs) {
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

}  // namespace

void prepare_staging(WriterPlan& plan, const std::string& key, const std::string& fallback_folder) {
  if (is_stream(plan.path)) {
    plan.instances = 1;
    plan.max_file_bytes = unlimited;
  }
  for (uint32_t instance = 1; instance <= plan.instances; ++instance) {
    check_writable(plan, output_path(plan, instance, 1));
  }
  if (std::any_of(plan.fields.begin(), plan.fields.end(),
                  [](const SchemaField& field) { return is_by_name(field.layout.kind); })) {
    check_folder(plan.lobs.folder, plan.lobs.folder);
  }
  const auto first = output_path(plan, 1, 1);
  const auto folder = is_stream(first) ? fs::path(fallback_folder) : real_path(first).parent_path();
  plan.staging = folder / (".convoy-" + replace_all(key, "/", "_"));
}

void clear_staging(const WriterPlan& plan) {
  remove_staging(plan);
  if (::mkdir(plan.staging.c_str(), 0700) != 0 && errno != EEXIST) {
    throw file_failure(plan.staging, "create");
  }
  // Its files must outlast a crash.
  sync(fs::path(plan.staging).parent_path());
}

void remove_staging(const WriterPlan& plan) {
  std::error_code ignored;
  fs::remove_all(plan.staging, ignored);
}

void note_times(std::vector<Output>& outputs) {
  for (auto& output : outputs) {
    if (exists(output.staged_path))
      output.modified_ns = File(output.staged_path, O_RDONLY).stamp().modified_ns;
  }
}

std::vector<std::string> publish(const WriterPlan& plan, std::vector<Output>& outputs,
                                 const Publisher& publisher) {
  publish_lobs(plan, publisher.while_waiting);
  for (auto& output : outputs) {
    if (output.publication == Publication::Done) continue;
    if (!exists(output.staged_path)) {
      check_renamed(output);
    } else if (is_stream(output.path)) {
      output.publication = Publication::Begun;
      publisher.store();
      pour(output, publisher.while_waiting);
    } else if (!output.appends) {
      const auto path = real_path(output.path);
      replace(output.staged_path, path, publisher.while_waiting);
      sync(path.parent_path());
    } else if (!create(output)) {
      append(plan, output, publisher);
    }
    output.publication = Publication::Done;
    if (output.appends || is_stream(output.path)) publisher.store();
  }
  return stale_parts(plan, outputs);
}

void release_reader(const WriterPlan& plan) {
  std::error_code ignored;
  if (fs::is_fifo(plan.path, ignored))
    Descriptor(::open(plan.path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace convoy::run
