#pragma once

#include <map>
#include <optional>
#include <set>

#include "coordinator/schedule/account.h"
#include "coordinator/schedule/dealer.h"
#include "coordinator/schedule/partitions.h"
#include "coordinator/schedule/stream_transaction.h"

namespace convoy::schedule {

// Runs one data step, as a pure state machine: events in, actions out.
//
// It recovers from every fault in one way. The attempt is given up; the next one ends all earlier
// sessions, reads the ledger, and deals what that lacks. So it never has to know whether a commit
// happened, nor trust a worker that it has lost.
class Scheduler {
 public:
  explicit Scheduler(Settings settings)
      : settings_(std::move(settings)),
        throttle_(settings_.rate),
        attempt_(settings_.first_attempt - 1),
        account_(settings_) {}
  Scheduler(const Scheduler&) = delete;

  // The first event must be a Tick. Nothing follows the action Finish.
  Actions step(Event event);

  uint64_t attempt() const { return attempt_; }
  // Whether workers may have sessions, and whether all of them do.
  bool has_begun_workers() const { return phase_ == Phase::Opening || has_sessions(); }
  bool has_sessions() const { return phase_ > Phase::Opening && phase_ != Phase::Finished; }
  size_t consumers() const { return consumers_.size(); }
  std::string_view activity() const;
  const Progress& committed() const { return account_.committed(); }
  const Progress& total() const { return account_.total(); }

 private:
  enum class Phase : uint8_t {
    Waiting,    // For the time of the next attempt.
    Preparing,  // For workers and the ledger.
    Opening,    // For sessions.
    Loading,
    FinishingFiles,
    Streaming,  // Streams apply what is about to be committed.
    Committing,
    Applying,
    Failing,  // A limit is reached; earlier splits may yet show earlier bad rows.
    Finished
  };

  void handle(const Tick& tick);
  void handle(const WorkerUp& event);
  void handle(const WorkerLost& event);
  void handle(Reported event);
  void handle(Prepared event);
  void handle(const Fault& fault);
  void handle(Command command);
  void handle(const Halt& halt);
  void handle(const Rate& rate);
  void handle(const Written& written);
  void handle(FilesFinished finished_files);
  void handle(const Damaged& damaged);
  bool spoils_its_file(const Written& written) const;
  void session_answered(WorkerId worker, const Opened* opened, const Fault* refusal);

  bool is_paused() const { return paused_ && !checkpoint_wanted_; }
  bool can_checkpoint() const;
  void stop(Finish::Reason reason);
  void advance();
  void begin_attempt();
  void begin_workers();
  void open_sessions();
  void load();
  bool input_matches();
  void end_input();
  void commit();
  std::optional<uint32_t> next_to_apply() const;
  void apply(uint32_t target);
  bool is_keyed() const;
  void after_commit();
  void end_attempt();
  void start_over(const std::string& notice);
  void start_without_damage();
  bool wait_for_server(const std::string& refusal);
  bool use_fewer_sessions(const std::string& refusal);
  void restart(const std::string& cause, const std::string& hint);
  void finish(Finish::Reason reason, std::string message = {}, std::string hint = {});
  void send(WorkerId worker, Order::Body body) {
    actions_.emplace_back(Send{worker, attempt_, std::move(body)});
  }

  Settings settings_;
  Throttle throttle_;
  Actions actions_;
  Phase phase_ = Phase::Waiting;
  Milliseconds now_{0};
  Milliseconds deadline_{0};  // Of Waiting, and of Failing.
  Milliseconds last_checkpoint_{0};
  std::map<WorkerId, HostId> up_;
  std::map<std::string, uint32_t> deaths_;  // By the position being worked on.
  bool discards_staged_ = false;
  bool checkpoint_wanted_ = false;
  bool paused_ = false;
  std::optional<Finish::Reason> stopping_;
  std::optional<Halt> halt_;

  // Of the current attempt.
  uint64_t attempt_;
  std::optional<std::vector<Recorded>> recorded_;
  std::set<WorkerId> awaited_;
  std::map<WorkerId, Endpoint> consumers_;
  Fault refusal_;
  std::optional<Dealer> dealer_;
  Account account_;
  bool input_ended_ = false;
  bool holds_damage_ = false;                  // Some of its rows are from a damaged file.
  bool target_changed_ = false;                // Or will be, by the next commit.
  std::set<uint32_t> applied_;                 // Targets.
  std::map<uint32_t, Partitions> partitions_;  // By target.
  StreamTransaction streams_;
  SplitId failed_split_;
};

}  // namespace convoy::schedule
