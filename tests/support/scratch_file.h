#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "common/file.h"

namespace convoy::test {

class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content) {
    File(path, O_WRONLY | O_CREAT | O_TRUNC).write(content);
  }
  ~ScratchFile() { ::unlink(path.c_str()); }

  const std::string path = testing::TempDir() + "convoy-test." + std::to_string(::getpid());
};

}  // namespace convoy::test
