#include "worker/operators/targets.h"

#include "worker/sinks/table/reject_text.h"

namespace convoy {

Targets::Targets(const StepPlan& plan, Sessions& sessions, decltype(&open_sink) open)
    : plan_(&plan), sessions_(&sessions), written_(plan.targets.size()) {
  for (const auto& target : plan.targets) sinks_.push_back(open(target, sessions));
}

Sink& Targets::begin(uint32_t target) {
  const auto& plan = plan_->targets.at(target);
  if (traits_of(plan.kind).is_database) sessions_->begin(plan);
  return *sinks_[target];
}

std::optional<Written> Targets::write(Batch& batch, std::string_view rows,
                                      const Sink::FindOrigins& find_origins) {
  auto& sink = begin(batch.target);
  auto& written = written_[batch.target];
  written.timing += {.waiting = clock_.lap(),
                     .on_wire = -sink.seconds_on_wire(),
                     .held_back = batch.held_back_seconds};
  // Once a limit is reached the step is lost, and only its first bad rows are still wanted.
  if (!written.counts.reach(plan_->targets[batch.target].limits)) {
    batch.counts.rejected = std::ssize(batch.rejects);
    sink.write(batch, rows, find_origins);
    add_batch(written, batch);
  }
  written.timing += {.writing = clock_.lap(), .on_wire = sink.seconds_on_wire()};
  if (!batch.ends_split) return std::nullopt;
  sink.end_split(batch.split, written.counts);
  written.split = batch.split.id;
  written.target = batch.target;
  return std::exchange(written, {});
}

Report::Body Targets::obey(const Order::Body& order) {
  if (const auto* apply = std::get_if<Apply>(&order)) {
    auto& sink = begin(apply->target);
    clock_.lap();
    auto written = sink.apply(apply->so_far, apply->partition);
    written.timing.writing = clock_.lap();
    written.target = apply->target;
    return written;
  }
  if (std::holds_alternative<FinishFiles>(order)) {
    FilesFinished finished;
    for (const auto& sink : sinks_) finished.outputs.push_back(sink->finish());
    return finished;
  }
  for (const auto& sink : sinks_) sink->before_commit();
  sessions_->commit();
  clock_.lap();
  return Committed{};
}

}  // namespace convoy
