#include "tests/simulation/coordinator.h"

#include <array>
#include <utility>

#include "common/overloaded.h"

namespace convoy::simulation {

using namespace schedule;

void Coordinator::tick() {
  feed(Tick{world_->timeline.now()});
  watch_workers();
  if (scheduler_.has_sessions() && world_->server->has_waiting_session()) {
    feed(Fault{FaultKind::Deadlock, "sessions wait for each other"});
  }
  if (!has_exited_) disturb();
  if (!has_exited_) {
    world_->timeline.after(Milliseconds(250), [self = shared_from_this()] { self->tick(); });
  }
}

void Coordinator::watch_workers() {
  const bool pings = ++ticks_ % 4 == 0;
  for (WorkerId id = 0; id < job_->settings.workers; ++id) {
    const auto child = children_.find(id);
    if (child == children_.end()) continue;
    if (child->second.process->is_dead() || child->second.link.is_silent(world_->timeline.now())) {
      lose(id);
    } else if (pings) {
      send({id, 0, Ping{}});
    }
  }
}

void Coordinator::disturb() {
  auto& timeline = world_->timeline;
  if (timeline.strikes(60)) {
    world_->server->crash();
    // The coordinator's own session notices, but not at once.
    timeline.after(timeline.delay(), [self = shared_from_this()] {
      self->feed(Fault{FaultKind::Transient, "lost the session"});
    });
  }
  if (is_paused_ && timeline.one_in(8)) {
    is_paused_ = pause_asked_ = false;
    feed(Command::Resume);
  } else if (!pause_asked_ && timeline.strikes(25)) {
    const std::array commands{Command::Checkpoint, Command::Pause, Command::Terminate,
                              Command::Kill};
    const auto command = commands.at(timeline.below(commands.size()));
    pause_asked_ = command == Command::Pause;
    job_->was_checkpointed |= command != Command::Kill && job_->settings.is_repeatable;
    if (command != Command::Kill) return feed(command);
    Halt halt{timeline.now() + Milliseconds(timeline.below(3000))};
    if (timeline.one_in(2)) {
      halt.checkpoint_by = timeline.now() + Milliseconds(timeline.below(2000));
    }
    feed(halt);
  }
}

void Coordinator::feed(Event event) {
  if (has_exited_) return;
  for (auto& action : scheduler_.step(std::move(event))) {
    const auto* order = std::get_if<Send>(&action);
    const bool is_commit = order != nullptr && std::holds_alternative<Commit>(order->body);
    if (world_->timeline.strikes(is_commit ? 25 : 400)) {
      exit();
      return job_->run_again();
    }
    carry_out(action);
  }
}

void Coordinator::carry_out(Action& action) {
  std::visit(Overloaded{[&](const Launch& order) { launch(order.worker); },
                        [&](const Prepare& order) { prepare(order); },
                        [&](Send& order) { send(std::move(order)); },
                        [&](const Store& store) {
                          job_->may_have_committed = store.may_have_committed;
                          job_->finished_files = finished_files_.value_or(job_->finished_files);
                          for (const uint32_t input : passed_over_) {
                            job_->settings.inputs[input].is_passed_over = true;
                          }
                        },
                        [&](const PassOver& damage) { passed_over_.push_back(damage.input); },
                        [&](const EndOfInput& end) { finished_files_ = end.finished_files; },
                        [&](const Answer&) { is_paused_ = pause_asked_; },
                        [&](const Finish& end) { finish(end); }, [](const auto&) {}},
             action);
}

void Coordinator::launch(WorkerId id) {
  if (children_.contains(id)) return;
  const uint64_t serial = world_->timeline.below(unlimited);
  const auto process =
      std::make_shared<Worker>(*world_, std::to_string(serial),
                               [coordinator = weak_from_this(), id, serial](const Report& report) {
                                 if (const auto self = coordinator.lock()) {
                                   self->receive(id, serial, report);
                                 }
                               });
  children_.emplace(id, Child{process, Link(world_->timeline.now()), serial});
  process->start();
}

void Coordinator::prepare(const Prepare& action) {
  auto& server = *world_->server;
  Event answer = Fault{world_->timeline.one_in(2) ? FaultKind::Transient : FaultKind::ServerBusy,
                       "the logon is refused"};
  if (!world_->timeline.strikes(20)) {
    attempt_lock_ = server.begin_attempt();
    auto prepared = server.read_ledger(action.discards_staged);
    prepared.is_complete = !job_->settings.is_repeatable &&
                           std::ranges::count(prepared.recorded, Path::Direct, &Recorded::path) > 0;
    answer = std::move(prepared);
  }
  world_->timeline.after(Milliseconds(0),
                         [self = shared_from_this(), answer] { self->feed(answer); });
}

void Coordinator::send(Send order) {
  const auto child = children_.find(order.worker);
  if (child == children_.end() || !child->second.is_up) return;
  if (auto* begin = std::get_if<Begin>(&order.body)) {
    begin->plan.targets = {{.stamp = {.attempt_lock = attempt_lock_}}};
  }
  const auto* scan = std::get_if<Scan>(&order.body);
  const auto* deal = std::get_if<Deal>(&order.body);
  if (scan != nullptr || deal != nullptr) {
    const auto host = job_->settings.input(scan != nullptr ? scan->file : deal->split.id.file).host;
    require(!host || host == host_of(order.worker), "a host's own file was read on another");
  }
  require(!is_paused_ || !std::holds_alternative<Apply>(order.body),
          "staged rows were applied during a pause");
  require(!is_paused_ || !std::holds_alternative<Deal>(order.body),
          "a split was dealt during a pause");
  child->second.process->send(child->second.link.number(order.attempt, std::move(order.body)));
}

void Coordinator::receive(WorkerId id, uint64_t serial, const Report& report) {
  const auto child = children_.find(id);
  if (child == children_.end() || child->second.serial != serial) return;
  const auto arrival = child->second.link.receive(report, world_->timeline.now());
  if (arrival == Arrival::Gap) return lose(id);
  if (arrival == Arrival::Repeat) return;
  if (!std::exchange(child->second.is_up, true)) feed(WorkerUp{id, host_of(id)});
  feed(Reported{id, report.attempt, report.body});
}

// A worker that cannot be reached cannot be killed either. It lives on for a while.
void Coordinator::lose(WorkerId id) {
  world_->timeline.after(Seconds(30),
                         [process = children_.extract(id).mapped().process] { process->die(); });
  feed(WorkerLost{id, "is lost"});
}

void Coordinator::finish(const Finish& finish) {
  exit();
  const bool was_stopped = finish.reason == Finish::Reason::Terminated ||
                           finish.reason == Finish::Reason::Killed ||
                           finish.reason == Finish::Reason::OutOfRestarts;
  if (was_stopped) return job_->run_again();
  job_->finished_files = finished_files_.value_or(job_->finished_files);
  job_->finish = finish;
}

void Coordinator::exit() {
  has_exited_ = true;
  for (const auto& [id, child] : std::exchange(children_, {})) {
    world_->timeline.after(child.process->is_frozen() ? Seconds(30) : world_->timeline.delay(),
                           [process = child.process] { process->die(); });
  }
}

}  // namespace convoy::simulation
