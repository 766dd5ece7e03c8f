#include "coordinator/run/transfer/row_hashes.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <queue>

#include "common/hash.h"

namespace convoy::run {
namespace {

// Beyond the last place, for the hashes that find theirs taken.
constexpr size_t spare_slots = 1024;
constexpr size_t merge_bytes = size_t{16} << 20;

class Run {
 public:
  Run(File& file, uint64_t first, uint64_t end, size_t block)
      : file_(&file), next_(first), end_(end), block_(block) {}

  // 0 at its end.
  uint64_t take() {
    if (at_ == hashes_.size()) {
      hashes_.resize(std::min<uint64_t>(block_, end_ - next_));
      file_->read_at(reinterpret_cast<char*>(hashes_.data()), hashes_.size() * sizeof(uint64_t),
                     next_ * sizeof(uint64_t));
      next_ += hashes_.size();
      at_ = 0;
    }
    return hashes_.empty() ? 0 : hashes_[at_++];
  }

 private:
  File* file_;
  uint64_t next_;
  uint64_t end_;
  size_t block_;
  std::vector<uint64_t> hashes_;
  size_t at_ = 0;
};

}  // namespace

bool RowHashes::insert(uint64_t hash) {
  size_t at = hash >> shift_;
  while (at < slots_.size() && slots_[at] != 0 && slots_[at] != hash) ++at;
  if (at == slots_.size()) slots_.push_back(0);
  return std::exchange(slots_[at], hash) == 0;
}

void RowHashes::grow() {
  shift_ = std::min(shift_ - 2, 48);
  for (const uint64_t hash :
       std::exchange(slots_, std::vector<uint64_t>((size_t{1} << (64 - shift_)) + spare_slots))) {
    if (hash != 0) insert(hash);
  }
}

void RowHashes::spill() {
  if (!file_) {
    file_.emplace(folder_ + "/hashes-" + to_hex(random_number()), O_RDWR | O_CREAT | O_EXCL);
    ::unlink(file_->path().c_str());
  }
  size_t kept = 0;
  for (const uint64_t hash : slots_) {
    if (hash == 0) continue;
    size_t at = kept++;
    for (; at > 0 && slots_[at - 1] > hash; --at) slots_[at] = slots_[at - 1];
    slots_[at] = hash;
  }
  file_->write({reinterpret_cast<const char*>(slots_.data()), kept * sizeof(uint64_t)});
  run_ends_.push_back((run_ends_.empty() ? 0 : run_ends_.back()) + kept);
  std::ranges::fill(slots_, 0);
  count_ = 0;
}

bool RowHashes::add(std::string_view hashes) {
  constexpr size_t ahead = 16 * sizeof(uint64_t);
  const auto hash_at = [&](size_t at) {
    uint64_t hash = 0;
    std::memcpy(&hash, hashes.data() + at, sizeof hash);
    return std::max<uint64_t>(hash, 1);
  };
  for (size_t at = 0; at < hashes.size(); at += sizeof(uint64_t)) {
    if (count_ == most_in_memory_) spill();
    if (count_ * 4 >= slots_.size() * 3) grow();
    if (at + ahead < hashes.size()) __builtin_prefetch(&slots_[hash_at(at + ahead) >> shift_]);
    if (!insert(hash_at(at))) return false;
    ++count_;
  }
  return true;
}

bool RowHashes::are_distinct() {
  if (!file_) return true;
  if (count_ > 0) spill();
  using Head = std::pair<uint64_t, size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  std::vector<Run> runs;
  const size_t block =
      std::clamp<size_t>(merge_bytes / sizeof(uint64_t) / run_ends_.size(), 512, 65536);
  for (size_t i = 0; i < run_ends_.size(); ++i) {
    heads.emplace(
        runs.emplace_back(*file_, i == 0 ? 0 : run_ends_[i - 1], run_ends_[i], block).take(), i);
  }
  for (uint64_t last = 0; !heads.empty();) {
    const auto [hash, run] = heads.top();
    heads.pop();
    if (std::exchange(last, hash) == hash) return false;
    if (const uint64_t next = runs[run].take()) heads.emplace(next, run);
  }
  return true;
}

}  // namespace convoy::run
