#include "coordinator/run/dry_run/worker.h"

namespace convoy::run {

std::vector<schedule::Event> DryRunWorker::poll() {
  for (auto& [worker, attempt, order] : std::exchange(orders_, {})) {
    for (auto& report : worker_.obey(attempt, std::move(order))) {
      events_.emplace_back(schedule::Reported{worker, attempt, std::move(report.body)});
    }
  }
  return std::exchange(events_, {});
}

void DryRunWorker::wait(Socket& other, Milliseconds timeout) {
  if (orders_.empty() && events_.empty()) Socket::wait({&other}, {}, timeout);
}

pg::Connection& DryRunWorker::of(const TargetPlan& target) {
  auto& table = *std::find_if(tables_->begin(), tables_->end(), [&](TableTarget& each) {
    return each.plan().tables.ledger == target.tables.ledger;
  });
  return (std::exchange(current_, &table) == &table ? table.database() : table.open()).session();
}

}  // namespace convoy::run
