#include "tests/simulation/worker.h"

#include <utility>

#include "common/overloaded.h"

namespace convoy::simulation {

void Worker::later(Milliseconds delay, bool within_attempt, const std::function<void()>& work) {
  world_->timeline.after(
      delay, [self = shared_from_this(), attempt = attempt_, within_attempt, work] {
        if (self->is_dead_ || (within_attempt && self->attempt_ != attempt)) return;
        if (self->is_frozen()) {
          return self->later(self->thaws_at_ - self->world_->timeline.now(), within_attempt, work);
        }
        if (self->world_->timeline.strikes(500)) return self->die();
        work();
        if (self->world_->timeline.strikes(500)) {
          self->freeze(Seconds(self->world_->timeline.below(25)));
        }
      });
}

void Worker::start() {
  later(world_->timeline.delay(), false, [this] { ping(); });
}

void Worker::ping() {
  report(Ping{});
  later(Seconds(1), false, [this] { ping(); });
}

void Worker::report(Report::Body body) {
  outward_.send(world_->timeline,
                [listener = listener_, sent = Report{sequence_.next_to_send(), attempt_,
                                                     std::move(body)}] { listener(sent); });
}

void Worker::send(const Order& order) {
  inward_.send(world_->timeline, [self = shared_from_this(), order] {
    self->later(Milliseconds(0), false, [self, order] { self->obey(order); });
  });
}

void Worker::die() {
  is_dead_ = true;
  end_attempt();
}

// The server may take long to notice that a client is gone.
void Worker::end_attempt() {
  if (session_) {
    auto& timeline = world_->timeline;
    timeline.after(timeline.one_in(5) ? Seconds(20) : timeline.delay(),
                   [world = world_, id = *session_] { world->server->end_session(id); });
  }
  attempt_ = 0;
  session_.reset();
  held_.clear();
  arrived_.clear();
  file_.clear();
  next_deal_ = 0;
  is_consuming_ = false;
}

void Worker::obey(const Order& order) {
  const auto arrival = sequence_.receive(order.sequence);
  if (arrival == Arrival::Gap) return die();
  if (arrival == Arrival::Repeat) return;
  if (const auto* start = std::get_if<Begin>(&order.body)) return begin(order.attempt, *start);
  if (std::holds_alternative<End>(order.body)) return end_attempt();
  if (order.attempt != attempt_) return;
  const auto soon = [this](const std::function<void()>& work) {
    later(world_->timeline.delay(), true, work);
  };
  std::visit(Overloaded{[&](const Scan& scan) {
                          next_split_ = {scan.file, 0};
                          soon([this] { cut(); });
                        },
                        [&](const Cut&) { soon([this] { cut(); }); },
                        [&](const Deal& deal) { soon([this, deal] { produce(deal); }); },
                        [&](const Discard& discard) {
                          require(held_.erase(discard.split) == 1,
                                  "a split was discarded that is not held");
                        },
                        [&](const Commit&) { commit(); },
                        [&](const Apply& apply) {
                          if (world_->settings->streams()) {
                            const auto scanned = static_cast<int64_t>(world_->timeline.below(200));
                            return soon([this, scanned] {
                              report(Written{.split = application_id, .rows_scanned = scanned});
                            });
                          }
                          arrive({{.id = {application_id.file, apply.partition.number},
                                   .bytes = apply.partition.count},
                                  {},
                                  next_deal_ + arrived_.size(),
                                  {0}});
                        },
                        [&](const FinishFiles&) {
                          soon([this] { report(FilesFinished{{{}, file_}}); });
                        },
                        [](const auto&) {}},
             order.body);
}

void Worker::begin(uint64_t attempt, const Begin& begin) {
  end_attempt();
  attempt_ = attempt;
  path_ = world_->settings->streams() ? Path::Direct : begin.path;
  attempt_lock_ = begin.plan.targets[0].stamp.attempt_lock;
  if (!begin.consumes) return;
  later(world_->timeline.delay(), true, [this, lock = begin.plan.targets[0].stamp.attempt_lock] {
    if (!world_->timeline.strikes(50)) session_ = world_->server->log_on(lock);
    const auto endpoint = name_ + "." + std::to_string(attempt_);
    world_->consumers[endpoint] = weak_from_this();
    const auto refusal = world_->timeline.one_in(2) ? FaultKind::NoSession : FaultKind::ServerBusy;
    report(session_ ? Report::Body(Opened{{endpoint}}) : Fault{refusal, "no session"});
  });
}

void Worker::cut() {
  const auto found = world_->input.find(next_split_);
  if (found == world_->input.end()) {
    return report(Scanned{.split = {.id = next_split_}, .ends_file = true});
  }
  if (const auto damage = world_->damage.find(next_split_.file);
      damage != world_->damage.end() && damage->second == next_split_.byte_offset) {
    return report(Damaged{next_split_.file, "cut off"});
  }
  auto split = found->second.split;
  // A query gives other splits each time.
  if (!world_->settings->is_repeatable) split.hash += attempt_lock_;
  next_split_.byte_offset += split.bytes;
  if (split.held) held_.insert(split.id);
  require(held_.size() <= 8, "a worker holds too many splits");
  report(Scanned{split, !world_->input.contains(next_split_)});
}

void Worker::produce(const Deal& deal) {
  require(!deal.split.held || held_.erase(deal.split.id) == 1,
          "a held split was dealt to another worker");
  const auto consumer = world_->consumers.at(deal.consumer.local).lock();
  if (!consumer || consumer->attempt_ != attempt_) return;
  // A lost batch shows as a gap on the data link.
  if (world_->timeline.strikes(300)) return report(Fault{FaultKind::Transient, "a batch was lost"});
  consumer->arrive(deal);
}

void Worker::arrive(const Deal& deal) {
  require(deal.number >= next_deal_ && arrived_.emplace(deal.number, deal).second,
          "a number was dealt twice");
  require(arrived_.size() <= 4, "a consumer was dealt too many splits");
  if (!std::exchange(is_consuming_, true)) {
    later(world_->timeline.delay(), true, [this] { consume(); });
  }
}

bool Worker::write(const Deal& deal, Written& written) {
  if (!world_->settings->targets.at(written.target).sink.is_database) {
    const int64_t rows = world_->input.at(deal.split.id).has_reject ? 2 : 1;
    file_.push_back(
        {.path = std::to_string(deal.split.id.file), .starting_length = deal.split.id.byte_offset});
    written.counts = {.read = rows, .applied = rows};
    return true;
  }
  auto& server = *world_->server;
  const auto session = session_.value();
  switch (is_application(written.split)
              ? server.apply_staged(session, deal.split, written.counts)
              : server.write(session, deal.split, path_, written.counts)) {
    case Server::Outcome::Waits: later(Milliseconds(200), true, [this] { consume(); }); break;
    case Server::Outcome::SessionLost:
      report(Fault{FaultKind::Transient, "lost the session"});
      break;
    case Server::Outcome::KeyConflict:
      report(Fault{FaultKind::Collision, "rows have the same key"});
      break;
    case Server::Outcome::LedgerConflict:
      report(Fault{FaultKind::Fatal, "the ledger already has a split that was dealt"});
      break;
    case Server::Outcome::Done: return true;
  }
  return false;
}

void Worker::consume() {
  const auto next = arrived_.find(next_deal_);
  is_consuming_ = next != arrived_.end();
  if (!is_consuming_) return;
  auto& targets = next->second.targets;
  Written written{.split = next->second.split.id, .target = targets.front()};
  if (!write(next->second, written)) return;
  targets.erase(targets.begin());
  if (targets.empty()) {
    arrived_.erase(next);
    ++next_deal_;
  }
  report(written);
  later(world_->timeline.delay(), true, [this] { consume(); });
}

// Once sent, a COMMIT lands whatever becomes of its sender, and its answer may be lost.
void Worker::commit() {
  require(arrived_.empty(), "a session was told to commit in the middle of a split");
  auto& timeline = world_->timeline;
  const auto travel = timeline.strikes(40) ? Seconds(timeline.below(15)) : timeline.delay();
  timeline.after(travel,
                 [self = shared_from_this(), session = session_.value(), attempt = attempt_] {
                   const bool is_known =
                       self->world_->server->commit(session) && !self->world_->timeline.strikes(30);
                   if (self->attempt_ != attempt) return;
                   self->later(Milliseconds(0), true, [raw = self.get(), is_known] {
                     raw->report(is_known ? Report::Body(Committed{})
                                          : Fault{FaultKind::Transient, "lost the session"});
                   });
                 });
  if (timeline.strikes(30)) timeline.one_in(2) ? die() : freeze(Seconds(timeline.below(25)));
}

}  // namespace convoy::simulation
