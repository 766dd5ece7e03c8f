#include "worker/in_process_worker.h"

#include "worker/operators/batcher.h"

namespace convoy {
namespace {

class CountingSink final : public Sink {
 public:
  void write(Batch& batch, std::string_view /*rows*/, const FindOrigins& /*find*/) override {
    batch.counts.applied = static_cast<int64_t>(batch.rows);
  }
};

std::unique_ptr<Sink> open_without_files(const TargetPlan& plan, Sessions& sessions) {
  return traits_of(plan.kind).is_database ? open_sink(plan, sessions)
                                          : std::make_unique<CountingSink>();
}

}  // namespace

InProcessWorker::Attempt::Attempt(uint64_t number, StepPlan plan, Mailbox<Report>& reports,
                                  Sessions& sessions)
    : context{number, std::move(plan), nullptr, &reports},
      scanner(context),
      targets(context.plan, sessions, open_without_files) {}

std::vector<Report> InProcessWorker::obey(uint64_t attempt, Order::Body order) {
  if (auto* begin = std::get_if<Begin>(&order)) {
    for (auto& target : begin->plan.targets) target.path = begin->path;
    auto& context = attempt_.emplace(attempt, std::move(begin->plan), reports_, *sessions_).context;
    context.while_waiting = while_waiting_;
    context.report(Opened{});
  } else if (std::holds_alternative<End>(order)) {
    attempt_.reset();
  } else {
    carry_out(order, attempt_.value());
  }
  std::vector<Report> reports;
  while (auto report = reports_.take()) reports.push_back(std::move(*report));
  return reports;
}

void InProcessWorker::carry_out(const Order::Body& order, Attempt& attempt) {
  auto& context = attempt.context;
  if (const auto* discard = std::get_if<Discard>(&order)) {
    context.held.take(discard->split);
  } else if (std::holds_alternative<Scan>(order) || std::holds_alternative<Cut>(order)) {
    attempt.scanner.obey(order);
  } else if (const auto* deal = std::get_if<Deal>(&order)) {
    Batcher batcher(context.plan, deal->targets, deal->split, bytes_of(deal->split, context.held));
    while (auto next = batcher.next()) {
      auto written = attempt.targets.write(next->batch, next->rows.view(), [&](const auto& rows) {
        return next->origins.find(rows);
      });
      if (written) context.report(std::move(*written));
    }
  } else {
    context.report(attempt.targets.obey(order));
  }
}

}  // namespace convoy
