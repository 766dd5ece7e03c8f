#pragma once

#include "coordinator/schedule/events.h"

namespace convoy::schedule {

// The counts and first bad rows of a step, for each source and target.
class Account {
 public:
  // `settings` must outlive it.
  explicit Account(const Settings& settings);

  // Begins again from what the ledgers hold.
  void restart(const Prepared& prepared);
  void add(const Written& written, uint64_t bytes);
  void commit() { committed_ = total_; }
  void roll_back(bool forgets_samples);

  const Progress& committed() const { return committed_; }
  const Progress& total() const { return total_; }
  const std::vector<std::vector<Sample>>& samples() const { return samples_; }
  bool has_uncommitted() const { return total_.targets != committed_.targets; }
  bool reaches_a_limit() const;

 private:
  void add_to_source(uint32_t target, SplitId split, const Counts& counts, uint64_t bytes);

  const Settings* settings_;
  Progress committed_;
  Progress total_;
  std::vector<std::vector<Sample>> samples_;
};

}  // namespace convoy::schedule
