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
constexpr Seconds commit_patience{3};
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

void Scheduler::handle(const WorkerUp& event) { up_.insert(event.worker); }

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
  committed_ = event.inherited;
  target_changed_ = applied_ = false;
  for (const auto& entry : event.recorded) {
    committed_ += entry.counts;
    target_changed_ |= entry.path == Path::Direct;
    applied_ |= entry.split.id == application_id;
    if (entry.path == Path::Staged) settings_.path = Path::Staged;
  }
  recorded_ = std::move(event.recorded);
}

void Scheduler::handle(Reported event) {
  if (event.attempt != attempt_ || phase_ < Phase::Opening) return;
  const WorkerId worker = event.worker;
  std::visit(Overloaded{[](const Ping&) {},
                        [&](const Opened& opened) { session_answered(worker, &opened, nullptr); },
                        [&](const Scanned& scanned) {
                          dealer_.value().scanned(worker, scanned, actions_);
                        },
                        [&](Written& written) { handle(std::move(written)); },
                        [&](const Committed&) { awaited_.erase(worker); },
                        [&](const Fault& fault) {
                          fault.kind == FaultKind::NoSession
                              ? session_answered(worker, nullptr, &fault)
                              : handle(fault);
                        }},
             event.body);
}

void Scheduler::session_answered(WorkerId worker, const Opened* opened, const Fault* refusal) {
  awaited_.erase(worker);
  if (opened != nullptr) consumers_[worker] = opened->endpoint;
  if (refusal != nullptr) refusal_ = *refusal;
}

void Scheduler::handle(Written written) {
  const bool is_application = written.split == application_id;
  dealer_.value().written(written.split);
  uncommitted_ += written.counts;
  for (auto& sample : written.samples) add_sample(samples_, std::move(sample));
  target_changed_ |= is_application || settings_.path == Path::Direct;
  if (phase_ == Phase::Failing) return;
  if (total().reach(settings_.limits)) {
    phase_ = Phase::Failing;
    deadline_ = now_ + failing_patience;
    failed_split_ = written.split;
  } else if (is_application) {
    applied_ = true;
    commit();
  }
}

void Scheduler::handle(const Fault& fault) {
  if (phase_ == Phase::Waiting) return;
  if (phase_ == Phase::Failing) return finish(Reason::LimitReached);
  const bool is_direct = settings_.path == Path::Direct;
  const bool is_own_deadlock =
      fault.kind == FaultKind::Deadlock && is_direct && consumers_.size() > 1;
  if (is_direct && settings_.keyed && (fault.kind == FaultKind::Collision || is_own_deadlock)) {
    settings_.path = Path::Staged;
    start_over(fault.message + "; staging the rows, to apply them in input order");
  } else if (is_own_deadlock) {
    settings_.sessions = settings_.min_sessions = 1;
    start_over(fault.message + "; going on with one session");
  } else if (fault.kind == FaultKind::Fatal || fault.kind == FaultKind::Collision) {
    finish(Reason::Failed, fault.message, fault.hint);
  } else {
    restart(fault.message, fault.hint);
  }
}

void Scheduler::handle(Command command) {
  const bool can_checkpoint = phase_ == Phase::Loading && dealer_.value().verified();
  if (command == Command::Kill || command == Command::Terminate) {
    if (stopping_ != Reason::Killed) {
      stopping_ = command == Command::Kill ? Reason::Killed : Reason::Terminated;
    }
    checkpoint_wanted_ = true;
    // Once one session may have committed, the others should; but a commit can hang.
    if (command == Command::Kill) deadline_ = now_ + commit_patience;
    if (phase_ == Phase::Committing || (command == Command::Terminate && can_checkpoint)) return;
    return finish(phase_ == Phase::Failing ? Reason::LimitReached : *stopping_);
  }
  if (command == Command::Pause || command == Command::Resume) paused_ = command == Command::Pause;
  if (command == Command::Pause || command == Command::Checkpoint) checkpoint_wanted_ = true;
  if (!checkpoint_wanted_) actions_.emplace_back(Answer{});
}

void Scheduler::advance() {
  switch (phase_) {
    case Phase::Waiting:
      if (now_ >= deadline_) begin_attempt();
      break;
    case Phase::Preparing:
      if (!recorded_ ||
          std::distance(up_.begin(), up_.lower_bound(settings_.workers)) < settings_.workers) {
        break;
      }
      for (WorkerId worker = 0; worker < settings_.workers; ++worker) {
        send(worker, Begin{{.path = settings_.path}, worker < settings_.sessions});
        if (worker < settings_.sessions) awaited_.insert(worker);
      }
      phase_ = Phase::Opening;
      break;
    case Phase::Opening:
      if (awaited_.empty()) open_sessions();
      break;
    case Phase::Loading: load(); break;
    case Phase::Committing:
      if (awaited_.empty()) return after_commit();
      if (stopping_ == Reason::Killed && now_ >= deadline_) finish(Reason::Killed);
      break;
    case Phase::Failing: {
      const auto* first = dealer_.value().first_in_flight();
      if (first == nullptr || first->id > failed_split_ || now_ >= deadline_) {
        finish(Reason::LimitReached);
      }
      break;
    }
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
  actions_.emplace_back(Prepare{settings_.path, discards_staged_});
}

void Scheduler::open_sessions() {
  if (consumers_.empty()) return restart(refusal_.message, refusal_.hint);
  if (consumers_.size() < settings_.sessions) {
    const auto text = fmt::format("only {} of {} sessions could log on: {}", consumers_.size(),
                                  settings_.sessions, refusal_.message);
    if (consumers_.size() < settings_.min_sessions) {
      return finish(Reason::Failed, text, fmt::format("MinSessions is {}", settings_.min_sessions));
    }
    actions_.emplace_back(Announce{Announce::Kind::Notice, text});
  }
  // One producer and one consumer keep the input's order. On a keyed target a checkpoint must cover
  // a start of the input, or a later row could win a key.
  const bool is_serial = consumers_.size() == 1 && settings_.path == Path::Direct;
  const bool in_order = is_serial || (settings_.keyed && settings_.path == Path::Direct);
  dealer_.emplace(settings_,
                  Dealer::Crew{attempt_, is_serial ? 1 : settings_.workers, consumers_, in_order},
                  recorded_.value());
  settings_.restarts.recovered();
  last_checkpoint_ = now_;
  phase_ = Phase::Loading;
}

bool Scheduler::input_matches() {
  const auto& dealer = dealer_.value();
  const auto& mismatch = dealer.mismatch();
  const auto* changed = mismatch ? &mismatch->split : nullptr;
  if (changed == nullptr && applied_) changed = dealer.first_waiting();
  if (changed == nullptr) return true;
  const auto message = fmt::format("{}:{}: the input has changed since it was ",
                                   printable(changed->path), changed->first_line);
  if (applied_ || (mismatch && mismatch->path == Path::Direct)) {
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
  if (committed_.reach(settings_.limits)) return finish(Reason::LimitReached);
  const auto interval = settings_.checkpoint_interval;
  const bool is_due =
      interval.count() > 0 && now_ - last_checkpoint_ >= interval && uncommitted_.read > 0;
  // Nothing is added to earlier commits until they are known to be of this same input.
  const bool holds = dealer.verified() && (checkpoint_wanted_ || is_due || paused_);
  if (!holds && !is_paused()) dealer.deal(actions_);
  dealer.scan(actions_);
  if (dealer.first_in_flight() != nullptr) return;
  if (holds ? checkpoint_wanted_ || is_due : dealer.finished()) commit();
}

void Scheduler::commit() {
  const auto counts = total();
  if (counts.read != counts.accounted() || (applied_ && counts.staged != 0)) {
    return finish(
        Reason::Failed,
        fmt::format(
            "the rows do not add up: {} were read, {} are accounted for and {} are still staged",
            counts.read, counts.accounted(), counts.staged),
        "nothing more was committed; does a trigger or rule on the target add or drop rows?");
  }
  if (target_changed_) actions_.emplace_back(Store{true, committed_});
  for (const auto& [worker, endpoint] : consumers_) {
    send(worker, Commit{});
    awaited_.insert(worker);
  }
  phase_ = Phase::Committing;
}

void Scheduler::after_commit() {
  committed_ += std::exchange(uncommitted_, {});
  last_checkpoint_ = now_;
  deaths_.clear();
  actions_.emplace_back(Announce{Announce::Kind::Checkpoint});
  const bool has_all_input = dealer_.value().finished();
  const bool needs_application =
      settings_.path == Path::Staged && !applied_ && !settings_.stops_before_application;
  if (has_all_input && !needs_application) return finish(Reason::Done);
  actions_.emplace_back(
      Store{target_changed_, committed_, checkpoint_wanted_ && stopping_ != Reason::Killed});
  if (stopping_) return finish(*stopping_);
  if (std::exchange(checkpoint_wanted_, false)) actions_.emplace_back(Answer{});
  phase_ = has_all_input && !paused_ ? Phase::Applying : Phase::Loading;
  if (phase_ == Phase::Loading) return;
  actions_.emplace_back(Announce{Announce::Kind::Application});
  send(consumers_.begin()->first, Apply{committed_});
}

void Scheduler::end_attempt() {
  for (const WorkerId worker : up_) send(worker, End{});
  recorded_.reset();
  awaited_.clear();
  consumers_.clear();
  dealer_.reset();
}

void Scheduler::start_over(const std::string& notice) {
  if (stopping_) return finish(*stopping_);
  actions_.emplace_back(Announce{Announce::Kind::Notice, notice});
  end_attempt();
  uncommitted_ = {};
  if (discards_staged_) samples_.clear();
  phase_ = Phase::Waiting;
  deadline_ = now_;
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
  actions_.emplace_back(Finish{reason, std::move(message), std::move(hint), total(), samples_});
}

}  // namespace convoy::schedule
