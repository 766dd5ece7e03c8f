#pragma once

#include <deque>
#include <span>

#include "coordinator/run/watcher/contents.h"
#include "coordinator/run/watcher/watched_directory.h"

namespace convoy::run {

// Puts a site's files where they belong once their pass has committed, and keeps an eye on them
// for a while, since a sender that still has one open can go on writing to it.
class Archive {
 public:
  explicit Archive(const WatchedDirectory& directory) : directory_(&directory) {}

  // Safe to repeat. Returns whether any file has stayed claimed, to be loaded after all.
  bool put_away(std::span<const Claim> claims, const Contents& contents);
  // Sets aside what has changed since it was archived.
  void check_recent();
  void forget_recent() { forget(recent_.size()); }

 private:
  struct Recent {
    Claim claim;  // With the path that the file has now.
    uint64_t inode;
    int64_t born_ns;
    Milliseconds archived;
  };

  bool has_changed(const Claim& claim, const Sighting& now) const;
  void archive(const std::vector<Claim>& claims);
  void send_back(const std::vector<Claim>& claims, std::vector<Claim>& aside) const;
  Claim as_changed(Claim claim) const;
  void forget(size_t count);

  const WatchedDirectory* directory_;
  std::deque<Recent> recent_;
};

}  // namespace convoy::run
