#include "coordinator/run/intake/arrivals.h"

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
      if (!known.mapped().is_ignored) seen.first = known.mapped().first;
    }
    const auto [entry, is_new] = seen_.emplace(std::move(file.stamp.path), seen);
    if (!is_new || seen.is_ignored) continue;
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
  for (uint64_t bytes = 0; !ready_.empty() && files.size() < most_files && bytes < most_bytes;
       ready_.pop_front()) {
    auto seen = std::move(seen_.extract(ready_.front()).mapped());
    const uint64_t size = seen.file.stamp.size;
    bytes += size;
    taken += {1, size, seen.first};
    waiting_ = {waiting_.files - 1, waiting_.bytes - size};
    if (--firsts_[seen.first] == 0) firsts_.erase(seen.first);
    files.push_back(std::move(seen.file));
  }
  return files;
}

Backlog Arrivals::backlog() const {
  auto backlog = waiting_;
  if (!firsts_.empty()) backlog.oldest = firsts_.begin()->first;
  return backlog;
}

}  // namespace convoy::run
