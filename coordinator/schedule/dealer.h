#pragma once

#include "coordinator/schedule/lanes.h"
#include "coordinator/schedule/routes.h"

namespace convoy::schedule {

// Follows the splits of one attempt: has inputs scanned a little ahead, passes over what the ledger
// holds, and deals the rest to a producer and a consumer.
class Dealer {
 public:
  struct Workers {
    uint64_t attempt = 0;
    std::map<WorkerId, HostId> hosts;  // Of all workers.
    std::map<WorkerId, Endpoint> consumers;
    // Deal strictly in input order, so that what is written is always a start of the input.
    bool in_order = false;
  };

  // `settings` must outlive it.
  Dealer(const Settings& settings, Workers workers, const std::vector<Recorded>& recorded);

  void scanned(WorkerId worker, const Scanned& report, Actions& actions);
  // For one of the targets that it was dealt to. Returns its size.
  uint64_t written(SplitId split);
  // After the settings have the file as passed over. Returns whether any of it has been dealt.
  bool pass_over(uint32_t file, Actions& actions);
  // For a scanner that has given its file up.
  void end_file(WorkerId worker);
  void scan(Actions& actions);
  // Instead of `scan`: has the very next split cut, unless some split is still on its way.
  void scan_next(uint64_t most_records, Actions& actions);
  // Returns about how many records it has dealt.
  uint64_t deal(Actions& actions);

  // A recorded split that the input no longer has.
  const std::optional<Recorded>& mismatch() const { return mismatch_; }
  // Whether every recorded split has been found in the input.
  bool verified() const { return unverified_.empty(); }
  // Whether earlier attempts have put rows of it into a target.
  bool is_committed(uint32_t file) const { return committed_files_.contains(file); }
  const Split* first_waiting_for(uint32_t target) const;
  const Split* first_in_flight() const {
    return in_flight_.empty() ? nullptr : &in_flight_.begin()->second.split;
  }
  bool is_scanning(uint32_t file) const { return open_files_.contains(file); }
  bool finished() const;
  // What a worker was busy with, as "file:line".
  std::string work_of(WorkerId worker) const;

 private:
  struct Scanner {
    std::optional<uint32_t> file;
    bool asked = false;
    uint64_t next_line = 1;
    Burden waiting;
  };
  struct Waiting {
    Split split;
    WorkerId scanner;
    std::vector<uint32_t> targets;
  };
  struct InFlight {
    Split split;
    Route route;
    size_t targets_left;
  };
  using WaitingSplits = std::map<SplitId, Waiting>;

  void ask(WorkerId worker, uint64_t most_records, Actions& actions);
  void open_input(WorkerId worker, uint64_t most_records, Actions& actions);
  void wake_scanners();
  WaitingSplits::iterator stop_waiting(WaitingSplits::iterator split);
  bool is_next_in_order(SplitId split) const;

  const Settings* settings_;
  Workers workers_;
  Lanes lanes_;
  Routes routes_;
  std::vector<Scanner> scanners_;
  std::deque<WorkerId> to_ask_;              // Scanners that may have become free.
  std::set<WorkerId> idle_;                  // Those that had no input to open.
  std::map<uint32_t, WorkerId> open_files_;  // With their scanners.
  std::multimap<SplitId, Recorded> unverified_;
  std::optional<Recorded> mismatch_;
  std::set<uint32_t> committed_files_;
  std::vector<bool> has_splits_out_;  // For each input: whether any is dealt or recorded.
  WaitingSplits waiting_;
  std::map<SplitId, InFlight> in_flight_;
  std::map<WorkerId, uint64_t> turns_;  // The next of each consumer.
};

}  // namespace convoy::schedule
