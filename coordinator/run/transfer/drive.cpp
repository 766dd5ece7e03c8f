#include "coordinator/run/transfer/drive.h"

#include "common/overloaded.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/schedule/scheduler.h"

namespace convoy::run {
namespace {

using namespace schedule;

constexpr Milliseconds tick_interval{50};
constexpr Milliseconds watch_interval{250};

Halt halt() {
  const auto request = launch::stop_request().value_or(launch::StopRequest{steady_now(), false});
  Halt event{request.time + launch::last_commit_time};
  if (request.is_sigterm) event.checkpoint_by = request.time + launch::last_checkpoint_time;
  return event;
}

class Driver {
 public:
  Driver(Context& context, launch::Workers& workers, Databases& databases, Settings settings,
         const StepPlan& plan, const StepHooks& hooks)
      : context_(&context),
        workers_(&workers),
        databases_(&databases),
        scheduler_(std::move(settings)),
        plan_(&plan),
        hooks_(&hooks) {
    context.control.status = [this] {
      return hooks_->status(scheduler_.activity(), scheduler_.total(), scheduler_.committed());
    };
    if (hooks.change_rate) {
      context.control.change_rate = [this](const Request& request) {
        rate_ = hooks_->change_rate(request);
      };
    }
  }
  Driver(const Driver&) = delete;
  ~Driver() {
    context_->last_attempt = scheduler_.attempt();
    context_->control.change_rate = nullptr;
    context_->control.status = [control = &context_->control] {
      return control->is_paused() ? "paused between steps" : "ending a step";
    };
  }

  Finish run() {
    for (Pace watch(watch_interval);;) {
      // What happened before this step began is not its business.
      auto news = workers_->poll();
      if (scheduler_.attempt() == context_->last_attempt) news.clear();
      feed(Tick{steady_now()});
      for (auto& event : news) feed(std::move(event));
      while (const auto command = finish_ ? std::nullopt : context_->control.next()) {
        feed(*command == Command::Kill ? Event(halt()) : *command);
      }
      if (const auto rate = std::exchange(rate_, std::nullopt)) feed(*rate);
      // A silent server must not use up the little time that a signal leaves.
      if (scheduler_.has_begun_workers() && !launch::stop_request() && watch.due()) {
        context_->control.let_finish([&] { watch_sessions(); });
      }
      if (finish_) return *finish_;
      hooks_->progress(scheduler_.activity(), scheduler_.total(), scheduler_.committed());
      context_->control.report(
          {scheduler_.total().targets.at(0).read, scheduler_.committed().targets.at(0).read});
      if (!std::exchange(has_launched_, false)) {
        workers_->wait(context_->control.socket(), tick_interval);
      }
    }
  }

 private:
  void feed(Event event) {
    const auto* reported = std::get_if<Reported>(&event);
    if (const auto* written =
            reported != nullptr ? std::get_if<Written>(&reported->body) : nullptr) {
      hooks_->written(reported->worker, *written);
      const bool is_current =
          reported->attempt == scheduler_.attempt() && scheduler_.has_sessions();
      if (is_current && !written->row_hashes.empty() && !hooks_->has_new_rows(*written)) {
        event = Fault{FaultKind::Collision, "some rows may be identical"};
      }
    }
    bool is_cleared = false;
    for (auto& action : scheduler_.step(std::move(event))) {
      const auto* sent = std::get_if<Send>(&action);
      const auto* store = std::get_if<Store>(&action);
      // Nothing is stored before a commit that follows no change.
      if ((store != nullptr && store->precedes_commit) ||
          (sent != nullptr && std::holds_alternative<Commit>(sent->body) && !is_cleared)) {
        is_cleared = true;
        if (auto obstacle = hooks_->obstacle_to_commit(scheduler_.total()); !obstacle.empty()) {
          answer_ = Fault{FaultKind::Collision, std::move(obstacle)};
          break;
        }
      }
      carry_out(action);
    }
    if (answer_) feed(*std::exchange(answer_, std::nullopt));
  }

  // The coordinator's own trouble with the server is one more fault of the attempt.
  void ask_server(const std::function<void()>& work) {
    try {
      work();
    } catch (const pg::Error& error) {
      answer_ = Fault{error.fault_kind(), error.what(), error.hint};
    } catch (const Failure& failure) {
      if (!scheduler_.has_begun_workers()) throw;
      answer_ = Fault{FaultKind::Fatal, failure.what(), failure.hint};
    } catch (const Stopped&) {
      return;  // The command is still waiting, and reaches the scheduler next.
    }
  }

  void watch_sessions() {
    ask_server([&] {
      databases_->watch_locks();
      if (!scheduler_.has_sessions()) return;
      hooks_->watch();
      if (hooks_->has_deadlock()) {
        answer_ = Fault{FaultKind::Deadlock, "the job's sessions are waiting for each other"};
      }
      // Cut off in the middle of sending, a client learns of it only after many minutes. Twice in a
      // row leaves time for a worker that does know to give its reason.
      if (count_sessions_.due() &&
          std::exchange(lacked_sessions_, hooks_->lacks_sessions(scheduler_.consumers())) &&
          lacked_sessions_) {
        lacked_sessions_ = false;
        answer_ = Fault{FaultKind::Transient, "the server has lost a worker's session"};
      }
    });
    if (answer_) feed(*std::exchange(answer_, std::nullopt));
  }

  void send(Send order) {
    if (auto* begin = std::get_if<Begin>(&order.body)) begin->plan = *plan_;
    workers_->send(std::move(order));
  }

  void carry_out(Action& action) {
    std::visit(Overloaded{[&](const Launch& launch) {
                            workers_->launch(launch.worker);
                            has_launched_ = true;
                          },
                          [&](const Prepare& prepare) {
                            ask_server([&] { answer_ = hooks_->prepare(prepare); });
                          },
                          [&](const LetGo& order) {
                            databases_->let_go();
                            hooks_->let_go(order);
                          },
                          [&](Send& order) { send(std::move(order)); },
                          [&](const Store& store) { hooks_->store(store); },
                          [&](EndOfInput& end) { hooks_->end_input(std::move(end)); },
                          [&](const Announce& announcement) {
                            hooks_->announce(announcement, scheduler_.committed());
                          },
                          [&](const PassOver& damage) { hooks_->pass_over(damage); },
                          [&](const Answer&) { context_->control.answer(); },
                          [&](Finish& finish) { finish_ = std::move(finish); }},
               action);
  }

  Context* context_;
  launch::Workers* workers_;
  Databases* databases_;
  Scheduler scheduler_;
  const StepPlan* plan_;
  const StepHooks* hooks_;
  std::optional<Rate> rate_;
  std::optional<Event> answer_;
  std::optional<Finish> finish_;
  bool has_launched_ = false;
  Pace count_sessions_{Seconds(3)};
  bool lacked_sessions_ = false;
};

}  // namespace

Finish drive(Context& context, launch::Workers& workers, Databases& databases, Settings settings,
             const StepPlan& plan, const StepHooks& hooks) {
  settings.first_attempt = context.last_attempt + 1;
  settings.hosts = context.workers.host_names();
  settings.logon_wait = databases.logon_wait();
  return Driver(context, workers, databases, std::move(settings), plan, hooks).run();
}

}  // namespace convoy::run
