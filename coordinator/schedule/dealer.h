#pragma once

#include <map>
#include <optional>

#include "coordinator/schedule/events.h"

namespace convoy::schedule {

// Follows the splits of one attempt: has inputs scanned a little ahead, passes over what the ledger
// holds, and deals the rest to a producer and a consumer.
class Dealer {
 public:
  struct Crew {
    uint64_t attempt = 0;
    uint32_t producers = 1;                     // The first workers.
    std::map<WorkerId, std::string> consumers;  // With their endpoints.
    // Deal strictly in input order, so that what is written is always a start of the input.
    bool in_order = false;
  };

  // `settings` must outlive it.
  Dealer(const Settings& settings, Crew crew, const std::vector<Recorded>& recorded);

  void scanned(WorkerId worker, const Scanned& report, Actions& actions);
  // For one of the targets that it was dealt to.
  void written(SplitId split);
  void scan(Actions& actions);
  // Instead of `scan`: has the very next split cut, unless some split is still on its way.
  void scan_next(uint64_t most_records, Actions& actions);
  // Returns about how many records it has dealt.
  uint64_t deal(Actions& actions);

  // A recorded split that the input no longer has.
  const std::optional<Recorded>& mismatch() const { return mismatch_; }
  // Whether every recorded split has been found in the input.
  bool verified() const { return unverified_.empty(); }
  const Split* first_waiting_for(uint32_t target) const;
  const Split* first_in_flight() const {
    return in_flight_.empty() ? nullptr : &in_flight_.begin()->second.split;
  }
  bool is_scanning(uint32_t file) const { return scanners_[0].file == file; }
  bool finished() const;
  // What a worker was busy with, as "file:line".
  std::string work_of(WorkerId worker) const;

 private:
  struct Scanner {
    std::optional<uint32_t> file;
    bool asked = false;
    uint64_t next_line = 1;
  };
  struct Waiting {
    Split split;
    WorkerId scanner;
    std::vector<uint32_t> targets;
  };
  struct InFlight {
    Split split;
    WorkerId producer;
    WorkerId consumer;
    size_t targets_left;
  };
  struct Burden {
    size_t splits = 0;
    uint64_t bytes = 0;

    bool has_room(size_t most_splits) const;
  };

  Burden waiting_at(WorkerId scanner) const;
  Burden burden_of(WorkerId InFlight::*role, WorkerId worker) const;
  const Input& input_of(uint32_t file) const {
    return settings_->inputs.at(file - settings_->first_file);
  }
  void ask(WorkerId worker, uint64_t most_records, Actions& actions);
  void open_input(WorkerId worker, uint64_t most_records, Actions& actions);
  bool is_next_in_order(SplitId split) const;
  size_t splits_per_consumer() const;
  std::optional<InFlight> assign(const Waiting& waiting) const;

  const Settings* settings_;
  Crew crew_;
  std::vector<Scanner> scanners_;
  size_t inputs_opened_ = 0;
  uint64_t skip_left_ = 0;
  bool skip_is_known_ = true;
  std::multimap<SplitId, Recorded> unverified_;
  std::optional<Recorded> mismatch_;
  std::map<SplitId, Waiting> waiting_;
  std::map<SplitId, InFlight> in_flight_;
  std::map<WorkerId, uint64_t> turns_;  // The next of each consumer.
};

}  // namespace convoy::schedule
