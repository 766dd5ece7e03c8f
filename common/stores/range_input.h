#pragma once

#include "common/stores/store.h"

namespace convoy {

// A remote file that is fetched a range at a time.
struct RangeSource {
  // For one thread at a time. It fails if the file has been replaced.
  using Connection = std::function<Buffer(size_t part, uint64_t byte_offset, uint64_t count)>;

  std::vector<uint64_t> part_sizes;  // The file is these parts, one after another.
  uint32_t connections = 4;
  std::function<Connection(const WhileWaiting&)> connect;
  std::function<bool()> is_unchanged;
};

// While it is read in order, it fetches ahead on all its connections.
std::unique_ptr<InputFile> open_ranges(const std::string& path, RangeSource source,
                                       const WhileWaiting& while_waiting);

}  // namespace convoy
