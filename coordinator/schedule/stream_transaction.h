#pragma once

#include <algorithm>
#include <set>

#include "common/messages/control.h"
#include "coordinator/schedule/throttle.h"

namespace convoy::schedule {

// What the Streams of a step have taken since the last commit, and whether that is enough. Small
// files share a transaction, and so do as many splits as pay for scanning a table.
class StreamTransaction {
 public:
  explicit StreamTransaction(int64_t last_scanned = 0) : last_scanned_(last_scanned) {}

  void add_split(const Written& written, uint64_t bytes, bool ends_file, Milliseconds now) {
    const bool is_full = written.counts.read >= stream_split_rows || bytes >= full_split_bytes;
    backlog_until_ = is_full ? now + pipe_patience : now;
    unapplied_.insert(written.target);
    if (written.target == *unapplied_.begin()) rows_ += written.counts.read;
    is_between_files_ = ends_file;
  }
  bool wants_more() const {
    return rows_ <
           std::max(last_scanned_ / scanned_per_row, is_between_files_ ? stream_split_rows : 0);
  }
  // Whether a pipe seems to have more rows at once. Otherwise those taken must not wait for them.
  bool has_backlog(Milliseconds now) const { return now < backlog_until_; }

  bool is_unapplied(uint32_t target) const { return unapplied_.contains(target); }
  void add_application(const Written& written) {
    unapplied_.erase(written.target);
    scanned_ += written.rows_scanned;
    if (unapplied_.empty()) *this = StreamTransaction(scanned_);
  }

 private:
  // So that scanning stays a fixed share of the time.
  static constexpr int64_t scanned_per_row = 8;
  static constexpr uint64_t full_split_bytes = uint64_t{512} << 10;
  static constexpr Milliseconds pipe_patience{200};

  std::set<uint32_t> unapplied_;  // Targets.
  int64_t rows_ = 0;
  int64_t scanned_ = 0;
  int64_t last_scanned_;
  Milliseconds backlog_until_{0};
  bool is_between_files_ = false;
};

}  // namespace convoy::schedule
