#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace convoy::run {

// The hashes of all the rows that an attempt has written, to prove that no two are identical. Past
// `most_in_memory` they go to a file with no name, in sorted runs.
class RowHashes {
 public:
  explicit RowHashes(std::string folder, size_t most_in_memory = size_t{3} << 20)
      : folder_(std::move(folder)), most_in_memory_(most_in_memory) {}

  // `hashes` is an array of uint64_t. False if one is a repeat, as far as memory shows.
  bool add(std::string_view hashes);
  // The same, of all so far. Throws Failure.
  bool are_distinct();

 private:
  bool insert(uint64_t hash);
  void grow();
  void spill();

  std::string folder_;
  size_t most_in_memory_;
  // Placed by their top bits, so that they are nearly in order. 0 is a free slot.
  std::vector<uint64_t> slots_;
  int shift_ = 64;
  size_t count_ = 0;
  std::optional<File> file_;
  std::vector<uint64_t> run_ends_;  // In hashes.
};

}  // namespace convoy::run
