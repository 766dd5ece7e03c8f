#include "coordinator/schedule/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/overloaded.h"
#include "common/text.h"

namespace convoy::schedule {
namespace {

using Reason = Finish::Reason;

constexpr Seconds failing_patience{2};
constexpr Milliseconds closing_time{250};  // For the server to end the sessions that were closed.
// However many restarts are allowed.
constexpr uint32_t most_deaths_on_a_split = 10;

}  // namespace

Actions Scheduler::step(Event event) {
  if (phase_ == Phase::Finished) return {};
  std::visit([this](auto& any) { handle(std::move(any)); }, event);
  for (auto before = Phase::Finished; phase_ != before;) {
    before = phase_;
    advance();
  }
  return std::exchange(actions_, {});
}

std::string_view Scheduler::activity() const {
  if (stopping_) return "stopping";
  if (is_paused()) return "paused";
  if (checkpoint_wanted_) return "running, with a checkpoint to come";
  if (phase_ == Phase::Applying) return "running, applying staged rows";
  return phase_ < Phase::Loading ? "waiting for sessions" : "running";
}

void Scheduler::handle(const Tick& tick) { now_ = tick.now; }

void Scheduler::handle(const Rate& rate) { throttle_ = Throttle(rate); }

void Scheduler::handle(const WorkerUp& event) {
  if (event.worker < settings_.workers) up_[event.worker] = event.host;
}

void Scheduler::handle(const WorkerLost& event) {
  const bool was_up = up_.erase(event.worker) > 0;
  if (event.worker >= settings_.workers || phase_ == Phase::Waiting) return;
  if (phase_ == Phase::Preparing && was_up) {
    actions_.emplace_back(Launch{event.worker});
    return;
  }
  auto cause = fmt::format("worker {} {}", event.worker + 1, event.reason);
  if (const auto position = dealer_ ? dealer_->work_of(event.worker) : ""; !position.empty()) {
    cause += " while working on the records from " + position;
    if (++deaths_[position] == most_deaths_on_a_split) {
      return finish(Reason::Failed, cause,
                    fmt::format("{} workers have died on those records", most_deaths_on_a_split));
    }
  }
  restart(cause, "");
}

void Scheduler::handle(Prepared event) {
  if (phase_ != Phase::Preparing) return;
  discards_staged_ = false;
  account_.restart(event);
  target_changed_ = input_ended_ = holds_damage_ = false;
  applied_.clear();
  partitions_.clear();
  streams_ = StreamTransaction();
  for (const auto& entry : event.recorded) {
    target_changed_ |= entry.path == Path::Direct;
    if (is_application(entry.id)) {
      settings_.path = Path::Staged;
      partitions_[entry.target].add_recorded(entry);
      if (partitions_[entry.target].are_done()) applied_.insert(entry.target);
    }
    if (entry.path == Path::Staged) settings_.path = Path::Staged;
  }
  if (event.needs_staging) settings_.path = Path::Staged;
  // The one commit has happened after all.
  if (event.is_complete) return finish(Reason::Done);
  recorded_ = std::move(event.recorded);
}

void Scheduler::handle(Reported event) {
  if (event.attempt != attempt_ || phase_ < Phase::Opening) return;
  const WorkerId worker = event.worker;
  std::visit(
      Overloaded{
          [](const Ping&) {}, [](const Findings&) {},
          [&](const Damaged& damaged) {
            if (!damaged.ends_attempt) dealer_.value().end_file(worker);
            handle(damaged);
          },
          [&](const Opened& opened) { session_answered(worker, &opened, nullptr); },
          [&](const Scanned& scanned) { dealer_.value().scanned(worker, scanned, actions_); },
          [&](const Written& written) { handle(written); },
          [&](FilesFinished& finished_files) { handle(std::move(finished_files)); },
          [&](const Committed&) { awaited_.erase(worker); },
          [&](const Fault& fault) {
            const bool is_busy = fault.kind == FaultKind::ServerBusy;
            if (fault.kind == FaultKind::NoSession || (is_busy && phase_ == Phase::Opening)) {
              session_answered(worker, nullptr, &fault);
            } else if (!is_busy || !use_fewer_sessions(fault.message)) {
              handle(fault);
            }
          }},
      event.body);
}

void Scheduler::session_answered(WorkerId worker, const Opened* opened, const Fault* refusal) {
  awaited_.erase(worker);
  if (opened != nullptr) consumers_[worker] = opened->endpoint;
  if (refusal != nullptr) refusal_ = *refusal;
}

bool Scheduler::spoils_its_file(const Written& written) const {
  if (written.samples.empty()) return false;
  const auto& counts = written.counts;
  return (counts.malformed > 0 &&
          settings_.strict_sources.contains(settings_.input(written.split.file).source)) ||
         (counts.rejected + counts.violations > 0 &&
          settings_.strict_targets.contains(written.target));
}

// The attempt goes on if it can, so that one more makes do for any number of damaged files.
void Scheduler::handle(const Damaged& damaged) {
  if (phase_ == Phase::Failing) return finish(Reason::LimitReached);
  auto& dealer = dealer_.value();
  if (dealer.is_committed(damaged.file)) {
    return finish(Reason::InputChanged, damaged.message + "; some of its rows are committed");
  }
  const uint32_t input = damaged.file - settings_.first_file;
  if (!std::exchange(settings_.inputs.at(input).is_passed_over, true)) {
    actions_.emplace_back(PassOver{input, damaged.message});
  }
  holds_damage_ |= dealer.pass_over(damaged.file, actions_);
  if (damaged.ends_attempt) start_without_damage();
}

void Scheduler::start_without_damage() {
  discards_staged_ = true;
  start_over("starting the pass over, to leave no row of a damaged file");
}

void Scheduler::handle(const Written& written) {
  const bool is_application = convoy::is_application(written.split);
  const uint64_t bytes = dealer_.value().written(written.split);
  settings_.logon_wait.end();
  if (spoils_its_file(written)) {
    for (const auto& sample : written.samples) {
      if (phase_ != Phase::Finished) {
        handle(Damaged{sample.file, sample.text,
                       is_application && &sample == &written.samples.back()});
      }
    }
    return;
  }
  if (!is_application && settings_.input(written.split.file).is_passed_over) return;
  const auto sink = settings_.targets.at(written.target).sink;
  const bool streams = sink.applies_at_each_commit;
  target_changed_ |=
      is_application || streams || (sink.is_database && settings_.path == Path::Direct);
  account_.add(written, bytes);
  if (is_application && !streams) partitions_[written.target].add(written.split);
  if (phase_ == Phase::Failing) return;
  if (account_.reaches_a_limit()) {
    phase_ = Phase::Failing;
    deadline_ = now_ + failing_patience;
    failed_split_ = written.split;
  } else if (streams && is_application) {
    streams_.add_application(written);
    commit();
  } else if (streams) {
    streams_.add_split(written, bytes, !dealer_.value().is_scanning(written.split.file), now_);
  } else if (is_application) {
    if (!partitions_[written.target].are_done()) return;
    applied_.insert(written.target);
    const auto next = next_to_apply();
    next ? apply(*next) : commit();
  }
}

void Scheduler::handle(FilesFinished finished_files) {
  input_ended_ = true;
  actions_.emplace_back(EndOfInput{total(), std::move(finished_files)});
  commit();
}

void Scheduler::handle(const Fault& fault) {
  if (fault.kind == FaultKind::NoHost) return finish(Reason::HostLost, fault.message, fault.hint);
  if (phase_ == Phase::Waiting) return;
  if (phase_ == Phase::Failing) return finish(Reason::LimitReached);
  if (fault.kind == FaultKind::ServerBusy && wait_for_server(fault.message)) return;
  const bool is_direct = settings_.path == Path::Direct;
  const bool is_own_deadlock = fault.kind == FaultKind::Deadlock &&
                               (is_direct || phase_ == Phase::Applying) && consumers_.size() > 1;
  if (is_direct && is_keyed() && (fault.kind == FaultKind::Collision || is_own_deadlock)) {
    settings_.path = Path::Staged;
    start_over(fault.message + "; staging the rows, to apply them in input order");
  } else if (is_own_deadlock) {
    settings_.sessions = settings_.min_sessions = settings_.most_sessions = 1;
    start_over(fault.message + "; going on with one session");
  } else if (fault.kind == FaultKind::Fatal || fault.kind == FaultKind::Collision) {
    finish(Reason::Failed, fault.message, fault.hint);
  } else {
    if (fault.kind == FaultKind::Unreachable) {
      settings_.keeps_to_hosts = true;
      settings_.sessions =
          std::clamp(settings_.most_sessions, settings_.sessions, settings_.workers);
    }
    restart(fault.message, fault.hint);
  }
}

bool Scheduler::can_checkpoint() const {
  return settings_.has_checkpoints() &&
         (phase_ == Phase::Streaming || (phase_ == Phase::Loading && dealer_.value().verified()));
}

// Terminated takes a last checkpoint if it can, and Killed takes none.
void Scheduler::stop(Reason reason) {
  if (stopping_ != Reason::Killed) stopping_ = reason;
  checkpoint_wanted_ = true;
  if (phase_ == Phase::Committing || (stopping_ == Reason::Terminated && can_checkpoint())) return;
  finish(phase_ == Phase::Failing ? Reason::LimitReached : stopping_.value());
}

void Scheduler::handle(const Halt& halt) {
  if (halt_) return;
  halt_ = halt;
  const bool checkpoints = halt.checkpoint_by && settings_.checkpoint_interval.count() > 0;
  stop(checkpoints ? Reason::Terminated : Reason::Killed);
}

void Scheduler::handle(Command command) {
  if (command == Command::Kill) return handle(Halt{now_});
  if (command == Command::Terminate) return stop(Reason::Terminated);
  if (command == Command::Pause || command == Command::Resume) paused_ = command == Command::Pause;
  if (command == Command::Pause || command == Command::Checkpoint) {
    checkpoint_wanted_ = settings_.has_checkpoints();
  }
  if (!checkpoint_wanted_) actions_.emplace_back(Answer{});
}

void Scheduler::advance() {
  // Once one session may have committed, the others should; but a commit can hang.
  if (halt_ && phase_ != Phase::Finished &&
      (phase_ == Phase::Committing ? !awaited_.empty() && now_ >= halt_->commit_by
                                   : now_ >= halt_->checkpoint_by.value_or(now_))) {
    return finish(phase_ == Phase::Failing ? Reason::LimitReached : stopping_.value());
  }
  switch (phase_) {
    case Phase::Waiting:
      if (now_ >= deadline_) begin_attempt();
      break;
    case Phase::Preparing:
      if (recorded_ && up_.size() == settings_.workers) begin_workers();
      break;
    case Phase::Opening:
      if (awaited_.empty()) open_sessions();
      break;
    case Phase::Loading: load(); break;
    case Phase::Committing:
      if (awaited_.empty()) return after_commit();
      break;
    case Phase::Failing: {
      const auto* first = dealer_.value().first_in_flight();
      const bool awaits_partitions =
          convoy::is_application(failed_split_) && !settings_.streams() &&
          std::ranges::any_of(partitions_,
                              [](const auto& entry) { return !entry.second.are_done(); });
      if (((first == nullptr || first->id > failed_split_) && !awaits_partitions) ||
          now_ >= deadline_) {
        finish(Reason::LimitReached);
      }
      break;
    }
    case Phase::FinishingFiles:
    case Phase::Streaming:
    case Phase::Applying:
    case Phase::Finished: break;
  }
}

void Scheduler::begin_attempt() {
  ++attempt_;
  phase_ = Phase::Preparing;
  for (WorkerId worker = 0; worker < settings_.workers; ++worker) {
    if (!up_.contains(worker)) actions_.emplace_back(Launch{worker});
  }
  actions_.emplace_back(Prepare{settings_.path, discards_staged_ || !settings_.is_repeatable});
}

void Scheduler::begin_workers() {
  std::set<HostId> hosts;
  for (const auto& [worker, host] : up_) hosts.insert(host);
  for (const auto& input : settings_.inputs) {
    if (!input.host || input.is_passed_over || hosts.contains(*input.host)) continue;
    return finish(Reason::HostLost,
                  fmt::format("{} is lost, and no other host has its file {}",
                              settings_.hosts.at(*input.host), printable(input.name)),
                  "run the job again when the host is back");
  }
  for (WorkerId worker = 0; worker < settings_.workers; ++worker) {
    send(worker, Begin{{}, settings_.path, worker < settings_.sessions});
    if (worker < settings_.sessions) awaited_.insert(worker);
  }
  phase_ = Phase::Opening;
}

void Scheduler::open_sessions() {
  if (consumers_.size() < std::max(settings_.min_sessions, 1U) &&
      refusal_.kind == FaultKind::ServerBusy && wait_for_server(refusal_.message)) {
    return;
  }
  if (consumers_.empty()) return restart(refusal_.message, refusal_.hint);
  if (consumers_.size() < settings_.sessions) {
    const auto text = fmt::format("only {} of {} sessions could log on: {}", consumers_.size(),
                                  settings_.sessions, refusal_.message);
    if (consumers_.size() < settings_.min_sessions) {
      return finish(Reason::Failed, text, fmt::format("MinSessions is {}", settings_.min_sessions));
    }
    actions_.emplace_back(Announce{Announce::Kind::Notice, text});
  }
  // One consumer keeps the input's order. On a keyed target a checkpoint must cover a start of the
  // input, or a later row could win a key.
  const bool in_order = settings_.any(&SinkTraits::needs_order) ||
                        (settings_.path == Path::Direct && (consumers_.size() == 1 || is_keyed()));
  dealer_.emplace(settings_, Dealer::Workers{attempt_, up_, consumers_, in_order},
                  std::exchange(recorded_, std::nullopt).value());
  settings_.restarts.recovered();
  last_checkpoint_ = now_;
  phase_ = Phase::Loading;
}

bool Scheduler::input_matches() {
  const auto& dealer = dealer_.value();
  const auto& mismatch = dealer.mismatch();
  const Split* added = nullptr;
  for (const uint32_t target : applied_) {
    if (added == nullptr) added = dealer.first_waiting_for(target);
  }
  if (!mismatch && added == nullptr) return true;
  const auto message = fmt::format("{}:{}: the input has changed since it was ",
                                   printable(mismatch ? *mismatch->file : added->path),
                                   mismatch ? mismatch->first_line : added->first_line);
  if (!applied_.empty() || (mismatch && mismatch->path == Path::Direct)) {
    finish(Reason::InputChanged, message + "committed");
  } else {
    discards_staged_ = true;
    start_over(message + "staged; staging it again");
  }
  return false;
}

void Scheduler::load() {
  if (!input_matches()) return;
  auto& dealer = dealer_.value();
  if (account_.reaches_a_limit()) return finish(Reason::LimitReached);
  const bool streams = settings_.streams();
  const bool streams_go_on = streams && (!settings_.has_pipe || streams_.has_backlog(now_)) &&
                             streams_.wants_more() && throttle_.allowance(now_) > 0;
  const auto interval = settings_.checkpoint_interval;
  const bool is_due = settings_.has_checkpoints() && account_.has_uncommitted() &&
                      ((streams && !streams_go_on) ||
                       (interval.count() > 0 && now_ - last_checkpoint_ >= interval));
  // Nothing is added to earlier commits until they are known to be of this same input. A stream's
  // are a start of the input, so they are known by then.
  const bool holds =
      (dealer.verified() && (checkpoint_wanted_ || is_due || paused_)) || (streams && is_due);
  if (!holds && !is_paused()) throttle_.spend(dealer.deal(actions_));
  if (!streams || (settings_.is_pass && throttle_.is_open())) {
    dealer.scan(actions_);
  } else if (const uint64_t records = throttle_.allowance(now_); records > 0 && !is_due) {
    dealer.scan_next(records, actions_);
  }
  if (dealer.first_in_flight() != nullptr) return;
  if (dealer.finished() && holds_damage_) return start_without_damage();
  if (dealer.finished() && !is_paused()) return end_input();
  if (holds && (checkpoint_wanted_ || is_due)) commit();
}

void Scheduler::end_input() {
  if (input_ended_) return commit();
  if (!settings_.has_files()) return handle(FilesFinished());
  send(consumers_.begin()->first, FinishFiles{});
  phase_ = Phase::FinishingFiles;
}

void Scheduler::commit() {
  for (const uint32_t stream : settings_.order) {
    if (!streams_.is_unapplied(stream)) continue;
    phase_ = Phase::Streaming;
    return apply(stream);
  }
  for (uint32_t target = 0; target < settings_.targets.size(); ++target) {
    const auto counts = total().targets[target];
    if (settings_.targets[target].is_hopeless(counts, input_ended_)) {
      return finish(Reason::LimitReached);
    }
    const bool is_applied =
        applied_.contains(target) || settings_.targets[target].sink.applies_at_each_commit;
    if (counts.read == counts.accounted() && (!is_applied || counts.staged == 0)) continue;
    return finish(
        Reason::Failed,
        fmt::format(
            "the rows do not add up: {} were read, {} are accounted for and {} are still staged",
            counts.read, counts.accounted(), counts.staged),
        "nothing more was committed; does a trigger or rule on the target add or drop rows?");
  }
  if (target_changed_) actions_.emplace_back(Store{true, committed(), false, true});
  for (const auto& [worker, endpoint] : consumers_) {
    send(worker, Commit{});
    awaited_.insert(worker);
  }
  phase_ = Phase::Committing;
}

bool Scheduler::is_keyed() const {
  return std::any_of(settings_.targets.begin(), settings_.targets.end(),
                     [](const TargetSettings& target) { return target.keyed; });
}

std::optional<uint32_t> Scheduler::next_to_apply() const {
  for (const uint32_t number : settings_.order) {
    const auto& target = settings_.targets[number];
    const bool is_staged = settings_.path == Path::Staged && target.sink.can_stage;
    if (is_staged && !applied_.contains(number) && !target.stops_before_application) return number;
  }
  return std::nullopt;
}

// Several targets share one session and one transaction, so that each sees the rows of those before
// it.
void Scheduler::apply(uint32_t target) {
  const auto& counts = total().targets[target];
  const uint64_t wanted =
      settings_.targets.size() > 1
          ? 1
          : static_cast<uint64_t>(counts.staged) / settings_.targets[target].rows_per_partition;
  auto consumer = consumers_.begin();
  for (const auto partition : partitions_[target].divide(
           static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1, consumers_.size())))) {
    send(consumer->first, Apply{counts, target, partition});
    if (++consumer == consumers_.end()) consumer = consumers_.begin();
  }
}

void Scheduler::after_commit() {
  account_.commit();
  last_checkpoint_ = now_;
  deaths_.clear();
  actions_.emplace_back(Announce{Announce::Kind::Checkpoint});
  const auto next = next_to_apply();
  if (input_ended_ && !next) return finish(Reason::Done);
  actions_.emplace_back(
      Store{target_changed_, committed(), checkpoint_wanted_ && stopping_ != Reason::Killed});
  if (stopping_) return finish(*stopping_);
  if (std::exchange(checkpoint_wanted_, false)) actions_.emplace_back(Answer{});
  phase_ = Phase::Loading;
  if (!input_ended_ || paused_ || !next) return;
  phase_ = Phase::Applying;
  actions_.emplace_back(Announce{Announce::Kind::Application});
  apply(*next);
}

void Scheduler::end_attempt() {
  for (const auto& [worker, host] : up_) send(worker, End{});
  recorded_.reset();
  awaited_.clear();
  consumers_.clear();
  dealer_.reset();
}

void Scheduler::start_over(const std::string& notice) {
  if (stopping_) return finish(*stopping_);
  if (!notice.empty()) actions_.emplace_back(Announce{Announce::Kind::Notice, notice});
  end_attempt();
  account_.roll_back(discards_staged_ || !settings_.is_repeatable);
  phase_ = Phase::Waiting;
  deadline_ = now_;
}

// False if it has waited as long as it may.
bool Scheduler::wait_for_server(const std::string& refusal) {
  const auto pause = settings_.logon_wait.refused(now_, refusal);
  if (!pause) return false;
  start_over(pause->notice);
  if (phase_ == Phase::Finished) return true;
  actions_.emplace_back(LetGo{refusal});
  deadline_ += pause->length;
  return true;
}

// After the reader of a query was refused. The job's own sessions may be what fills the server.
bool Scheduler::use_fewer_sessions(const std::string& refusal) {
  const bool has_one_reader =
      settings_.workers == 1 || std::ranges::all_of(settings_.inputs, [](const Input& input) {
        return input.host || input.scanners == 1;
      });
  if (phase_ == Phase::Failing ||
      (has_one_reader && settings_.sessions <= settings_.min_sessions)) {
    return false;
  }
  for (auto& input : settings_.inputs) {
    if (!input.host) input.scanners = 1;
  }
  settings_.sessions = settings_.most_sessions = settings_.min_sessions;
  start_over(refusal + "; going on with fewer sessions");
  deadline_ += closing_time;
  return true;
}

void Scheduler::restart(const std::string& cause, const std::string& hint) {
  if (phase_ == Phase::Failing) return finish(Reason::LimitReached);
  auto& restarts = settings_.restarts;
  const auto pause = restarts.take();
  if (!pause) {
    return finish(
        Reason::OutOfRestarts, cause,
        hint.empty() ? fmt::format("-R allows {} automatic restarts", restarts.limit()) : hint);
  }
  start_over(fmt::format("{}; restart {} of {}", cause, restarts.used(), restarts.limit()));
  deadline_ += *pause;
}

void Scheduler::finish(Reason reason, std::string message, std::string hint) {
  end_attempt();
  phase_ = Phase::Finished;
  actions_.emplace_back(
      Finish{reason, std::move(message), std::move(hint), total(), account_.samples()});
}

}  // namespace convoy::schedule
