#pragma once

#include <list>

#include "coordinator/run/watcher/watch.h"

namespace convoy::run {

// The files of a step's readers that archive: claims them for a pass, and puts them away when that
// has committed. The pass is in the step's state, which the caller hands to the journal.
class DirectoryWatcher {
 public:
  DirectoryWatcher(Context& context, const plan::Step& step);

  bool empty() const { return watches_.empty(); }
  // Whether the step commits as files arrive. If not, it has one pass, when all scans are over.
  bool has_passes() const { return has_passes_; }
  bool is_active() const;

  // Makes the folders. Throws Failure.
  void prepare();
  // After the step is bound: keeps an earlier run's pass only if that may have committed.
  void resume();
  // Waits for the files of the next pass. False if there will be none.
  bool gather();
  // Adds what the scheduler must know of a pass, to the step's own limits.
  void describe(schedule::Settings& settings) const;
  // The pass has committed. `total` is with the earlier passes.
  void commit(const schedule::Progress& total);
  // Safe to repeat.
  void put_away();
  void end_pass();
  void end();
  // After a failure. Returns a line on where the files are, or none.
  std::vector<std::string> clean_up();

  schedule::Progress with_earlier(schedule::Progress progress) const;

 private:
  void claim(Watch& watch);
  void claim_ready();
  void check_content(const WatchedDirectory& directory, Claim& claim);
  void show_backlog() const;
  void recover();
  Contents& contents();

  Context* context_;
  const plan::Transfer* transfer_;
  StepState* state_;
  Passes* passes_;
  std::list<Watch> watches_;
  bool has_passes_ = false;
  bool needs_recovery_ = true;  // Files may be claimed that are in no pass.
  bool is_resumed_ = false;
  std::optional<Contents> contents_;
  std::map<std::pair<uint64_t, uint64_t>, std::string> contents_of_pass_;
};

}  // namespace convoy::run
