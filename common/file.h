#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "common/failure.h"

namespace convoy {

class FileFailure : public Failure {
 public:
  FileFailure(std::string_view path, std::string_view verb, int errno_value);

  int error_number;
};

// "PATH: cannot VERB: reason", from errno.
FileFailure file_failure(std::string_view path, std::string_view verb);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// Tells one version of a file from another without reading it.
struct FileStamp {
  std::string path;
  uint64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

// An open file whose errors name its path.
class File {
 public:
  File(std::string path, int flags, mode_t mode = 0600);

  // Both fill the whole range unless the file ends first.
  size_t read(char* into, size_t count);
  size_t read_at(char* into, size_t count, uint64_t byte_offset);
  void write(std::string_view bytes);
  void sync() const;
  // Takes the exclusive advisory lock, which lasts until the file is closed.
  bool try_lock();
  FileStamp stamp() const;

  int fd() const { return descriptor_.get(); }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor descriptor_;
};

// A file that takes its name only when it is whole and on disk.
class PendingFile {
 public:
  PendingFile(std::string path, mode_t mode);
  PendingFile(const PendingFile&) = delete;
  ~PendingFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void publish();

 private:
  std::string path_;
  File file_;
};

// A file with no name, in the folder for temporary files. It is gone once it is closed.
File temporary_file();

// Puts a file, or the names in a folder, on disk.
void sync_path(const std::string& path);

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::string& path, size_t limit = size_t{16} << 20);

}  // namespace convoy
