#pragma once

#include "coordinator/run/watcher/archive.h"
#include "coordinator/run/watcher/arrivals.h"

namespace convoy::run {

// The scans of one site, once or for as long as its vigil lasts, and the claiming of what they
// find.
class Watch {
 public:
  explicit Watch(WatchedDirectory watched);
  Watch(const Watch&) = delete;

  // Finds what is claimed already. That of other runs is set aside unless `takes_over`.
  void recover(bool takes_over);
  void scan_if_due();
  // Appends claims, with their contents.
  void claim(uint64_t most_files, uint64_t most_bytes, std::vector<Claim>& claims);
  // Returns all claimed files to their names. False if some must stay.
  bool give_back();
  void log_what_is_left() const;
  void end_pass() { taken_ = {}; }

  bool has_ready() const { return !left_.empty() || arrivals_.has_ready(); }
  bool is_over() const { return is_over_; }
  Backlog backlog() const { return arrivals_.backlog() += taken_; }

  const WatchedDirectory directory;
  Archive archive{directory};

 private:
  std::vector<std::string> take_from_sender(uint64_t most_files, uint64_t most_bytes,
                                            std::vector<Sighting>& settled);

  Arrivals arrivals_;
  std::vector<std::string> left_;   // Claimed, and in no pass.
  std::set<std::string> unlisted_;  // Folders that the last scan has warned of.
  Backlog taken_;
  std::optional<Milliseconds> next_scan_;
  Milliseconds end_ = Milliseconds::max();
  bool is_over_ = false;
};

}  // namespace convoy::run
