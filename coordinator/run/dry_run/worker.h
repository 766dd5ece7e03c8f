#pragma once

#include "coordinator/launch/workers.h"
#include "coordinator/run/transfer/tables.h"
#include "worker/in_process_worker.h"

namespace convoy::run {

// The one worker of a dry run. It writes in the coordinator's own sessions, where it sees what the
// earlier steps did, and its commits do nothing. Both arguments must outlive it.
class DryRunWorker final : public launch::Workers, private Sessions {
 public:
  DryRunWorker(JobControl& control, Tables& tables)
      : tables_(&tables), worker_(*this, [&control] { control.check(); }) {}

  void launch(schedule::WorkerId id) override { events_.emplace_back(schedule::WorkerUp{id}); }
  void send(schedule::Send order) override { orders_.push_back(std::move(order)); }
  // Carries out the orders. A failure is thrown, since no other attempt could start afresh.
  std::vector<schedule::Event> poll() override;
  void wait(Socket& other, Milliseconds timeout) override;

 private:
  pg::Connection& of(const TargetPlan& target) override;
  pg::Connection& begin(const TargetPlan& target) override { return of(target); }
  void commit() override {}

  Tables* tables_;
  TableTarget* current_ = nullptr;  // Whose settings are in force.
  InProcessWorker worker_;
  std::vector<schedule::Send> orders_;
  std::vector<schedule::Event> events_;
};

}  // namespace convoy::run
