#include "coordinator/run/watcher/arrivals.h"

#include <algorithm>
#include <utility>

namespace convoy::run {

void Arrivals::note(std::vector<Sighting> files, Milliseconds begun, Milliseconds ended) {
  auto before = std::exchange(seen_, {});
  ready_.clear();
  firsts_.clear();
  waiting_ = {};
  for (auto& file : files) {
    Seen seen{file, ended, ended};
    if (const auto known = before.extract(file.stamp.path)) {
      if (known.mapped().file == file) seen = known.mapped();
      seen.first = known.mapped().first;
    }
    const auto [entry, is_new] = seen_.emplace(std::move(file.stamp.path), seen);
    if (!is_new) continue;
    waiting_ += {1, seen.file.stamp.size};
    ++firsts_[seen.first];
    if (rest_.count() == 0 || begun - seen.since >= rest_) ready_.push_back(entry);
  }
  if (keeps_order_) return;
  std::stable_sort(ready_.begin(), ready_.end(),
                   [](auto a, auto b) { return a->second.first < b->second.first; });
}

std::vector<Sighting> Arrivals::take(uint64_t most_files, uint64_t most_bytes, Backlog& taken) {
  std::vector<Sighting> files;
  taken_.clear();
  for (uint64_t bytes = 0; !ready_.empty() && files.size() < most_files && bytes < most_bytes;
       ready_.pop_front()) {
    const auto& seen = taken_.insert(seen_.extract(ready_.front())).position->second;
    const uint64_t size = seen.file.stamp.size;
    bytes += size;
    taken += {1, size, seen.first};
    waiting_ = {waiting_.files - 1, waiting_.bytes - size};
    if (--firsts_[seen.first] == 0) firsts_.erase(seen.first);
    files.push_back(seen.file);
  }
  return files;
}

bool Arrivals::put_back(const std::string& path) {
  auto& seen = seen_.insert(taken_.extract(path)).position->second;
  waiting_ += {1, seen.file.stamp.size};
  ++firsts_[seen.first];
  return !std::exchange(seen.was_put_back, true);
}

Backlog Arrivals::backlog() const {
  auto backlog = waiting_;
  if (!firsts_.empty()) backlog.oldest = firsts_.begin()->first;
  return backlog;
}

}  // namespace convoy::run
