#include "common/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "common/text.h"

namespace convoy {
namespace {

// Repeats a read or write that may move fewer bytes than asked. `step` takes the bytes done.
template <class Step>
size_t transfer(const std::string& path, std::string_view verb, size_t count, Step step) {
  size_t done = 0;
  while (done < count) {
    const ssize_t moved = step(done);
    if (moved == 0) break;
    if (moved < 0 && errno != EINTR) throw file_failure(path, verb);
    if (moved > 0) done += moved;
  }
  return done;
}

}  // namespace

FileFailure::FileFailure(std::string_view path, std::string_view verb, int errno_value)
    : Failure(fmt::format("{}: cannot {}: {}", printable(path), verb,
                          std::generic_category().message(errno_value))),
      error_number(errno_value) {}

FileFailure file_failure(std::string_view path, std::string_view verb) {
  return {path, verb, errno};
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

File::File(std::string path, int flags, mode_t mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (fd() < 0) throw file_failure(path_, "open");
}

size_t File::read(char* into, size_t count) {
  return transfer(path_, "read", count,
                  [&](size_t done) { return ::read(fd(), into + done, count - done); });
}

size_t File::read_at(char* into, size_t count, uint64_t byte_offset) {
  return transfer(path_, "read", count, [&](size_t done) {
    return ::pread(fd(), into + done, count - done, static_cast<off_t>(byte_offset + done));
  });
}

void File::write(std::string_view bytes) {
  transfer(path_, "write", bytes.size(),
           [&](size_t done) { return ::write(fd(), bytes.data() + done, bytes.size() - done); });
}

void File::sync() const {
  if (::fsync(fd()) != 0) throw file_failure(path_, "write");
}

bool File::try_lock() {
  if (::flock(fd(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw file_failure(path_, "lock");
  return false;
}

FileStamp File::stamp() const {
  struct stat status {};
  if (::fstat(fd(), &status) != 0) throw file_failure(path_, "examine");
  return {path_, static_cast<uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

PendingFile::PendingFile(std::string path, mode_t mode)
    : path_(std::move(path)),
      file_(path_ + ".convoy-part", O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode) {}

PendingFile::~PendingFile() { ::unlink(file_.path().c_str()); }

void PendingFile::publish() {
  if (::fsync(file_.fd()) != 0) throw file_failure(path_, "write");
  if (::rename(file_.path().c_str(), path_.c_str()) != 0) throw file_failure(path_, "replace");
  const File folder(path_.substr(0, path_.rfind('/') + 1) + ".", O_RDONLY | O_DIRECTORY);
  if (::fsync(folder.fd()) != 0) throw file_failure(path_, "write");
}

File temporary_file() { return {std::filesystem::temp_directory_path(), O_RDWR | O_TMPFILE}; }

void sync_path(const std::string& path) { File(path, O_RDONLY).sync(); }

std::string read_file(const std::string& path, size_t limit) {
  File file(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> block{};
  while (const size_t count = file.read(block.data(), block.size())) {
    bytes.append(block.data(), count);
    if (bytes.size() > limit) {
      throw Failure(
          fmt::format("{}: the file is larger than the limit of {} MB", path, limit >> 20));
    }
  }
  return bytes;
}

}  // namespace convoy
