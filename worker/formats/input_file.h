#pragma once

#include <functional>

#include "common/buffer.h"
#include "common/file.h"
#include "common/messages/control.h"

namespace convoy {

// What a scan reads: an ordinary file, or the spool of a pipe, which grows until it loses its write
// permission.
class InputFile {
 public:
  InputFile(const Scan& scan, std::function<void()> while_waiting);

  // Appends up to `wanted` bytes from `byte_offset`, and none if a spool is dry. False at the end.
  bool read(uint64_t byte_offset, size_t wanted, Buffer& out);
  // Whether the last read found a spool at its present end.
  bool is_dry() const { return is_dry_; }
  // Pauses briefly if so.
  void wait() const;
  void wait_until_complete();
  // Waits no longer than it takes to tell.
  bool starts_with(std::string_view bytes);
  // Throws Failure if an ordinary file is not as it was when it was opened.
  void check_unchanged() const;

  bool is_spool() const { return is_spool_; }
  const std::string& name() const { return name_; }
  int fd() const { return file_.fd(); }

 private:
  bool is_complete() const;

  std::string name_;
  bool is_spool_;
  File file_;
  FileStamp stamp_;
  std::function<void()> while_waiting_;
  bool is_dry_ = false;
};

// The bytes of a split that is not held. Throws Failure if they are not those that were cut.
Buffer read_split(File& file, const Split& split);
Failure changed_while_read(const std::string& path);

}  // namespace convoy
