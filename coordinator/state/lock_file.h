#pragma once

#include <memory>
#include <string>

#include "common/file.h"

namespace convoy::state {

// A file that exists, and is locked, for as long as its holder lives. One that a killed holder
// left behind is simply taken over.
class LockFile {
 public:
  // Null if another process holds it.
  static std::unique_ptr<LockFile> try_take(const std::string& path);
  explicit LockFile(File file) : file_(std::move(file)) {}
  LockFile(const LockFile&) = delete;
  ~LockFile();

  File& file() { return file_; }

 private:
  File file_;
};

}  // namespace convoy::state
