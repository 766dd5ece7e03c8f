#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace convoy::report {

// A block ends with the row, record or line that takes it to this size.
constexpr size_t block_bytes = size_t{256} << 10;
using BlockSink = std::function<void(std::string_view)>;

// Keeps blocks of bytes: the first few in memory, and the rest in a temporary file that has no
// name.
class Spool {
 public:
  // Throws Failure if the file cannot be made or written.
  void add(std::string_view block);
  // Gives each block back whole, in order.
  void replay(const BlockSink& out);

 private:
  std::vector<std::string> first_blocks_;
  size_t bytes_ = 0;
  std::optional<File> file_;  // Each block follows its size.
};

}  // namespace convoy::report
