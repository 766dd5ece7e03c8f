#pragma once

#include <deque>
#include <map>
#include <optional>

#include "common/clock.h"
#include "common/messages/file_operation.h"

namespace convoy::run {

struct Backlog {
  size_t files = 0;
  uint64_t bytes = 0;
  std::optional<Milliseconds> oldest;  // When the first was seen.

  Backlog& operator+=(const Backlog& other) {
    if (other.oldest) oldest = std::min(oldest.value_or(*other.oldest), *other.oldest);
    files += other.files;
    bytes += other.bytes;
    return *this;
  }
};

// The files that scans of a folder have seen, and which of them have stopped changing.
class Arrivals {
 public:
  // A file is ready once it has stayed the same for `rest`. Unless `keeps_order`, those that were
  // seen first go first, so that none waits for ever behind a backlog.
  Arrivals(Milliseconds rest, bool keeps_order) : rest_(rest), keeps_order_(keeps_order) {}

  // All that a scan has found between these two times.
  void note(std::vector<Sighting> files, Milliseconds begun, Milliseconds ended);
  // At least one, if any is ready. They are added to `taken`.
  std::vector<Sighting> take(uint64_t most_files, uint64_t most_bytes, Backlog& taken);
  // One of those last taken waits on, for the next scan. Returns whether that is the first time.
  bool put_back(const std::string& path);

  bool has_ready() const { return !ready_.empty(); }
  Backlog backlog() const;

 private:
  struct Seen {
    Sighting file;
    Milliseconds first{0};
    Milliseconds since{0};  // As it is now.
    bool was_put_back = false;
  };
  using Files = std::map<std::string, Seen>;

  Milliseconds rest_;
  bool keeps_order_;
  Files seen_;
  Files taken_;
  std::deque<Files::iterator> ready_;
  std::map<Milliseconds, size_t> firsts_;  // How many of those that wait were first seen then.
  Backlog waiting_;
};

}  // namespace convoy::run
