// Usage: convoy-schedule WORKERS SPLITS
// Prints the seconds that the scheduler takes to deal a load to workers that answer at once.
#include <fmt/core.h>

#include <ctime>
#include <deque>

#include "common/overloaded.h"
#include "common/text.h"
#include "coordinator/schedule/scheduler.h"

namespace convoy::schedule {
namespace {

constexpr uint32_t workers_per_host = 8;
constexpr uint64_t splits_per_file = 10;
constexpr uint64_t split_bytes = uint64_t{4} << 20;

class Workers {
 public:
  explicit Workers(uint32_t workers) : next_splits_(workers) {}

  // Returns the rows applied, of which each split has one.
  int64_t run(Scheduler& scheduler) {
    for (events_ = {Tick{}}; !events_.empty(); events_.pop_front()) {
      for (const auto& action : scheduler.step(std::move(events_.front()))) {
        std::visit(Overloaded{[&](const Launch& launch) {
                                events_.emplace_back(
                                    WorkerUp{launch.worker, 1 + launch.worker / workers_per_host});
                              },
                              [&](const Prepare&) { events_.emplace_back(Prepared{}); },
                              [&](const Send& order) { obey(order); }, [](const auto&) {}},
                   action);
      }
    }
    return scheduler.committed().targets[0].applied;
  }

 private:
  void obey(const Send& order) {
    const auto report = [&](Report::Body body) {
      events_.emplace_back(Reported{order.worker, order.attempt, std::move(body)});
    };
    auto& next = next_splits_[order.worker];
    const auto cut = [&] {
      // Every other file is compressed, and so tied to its scanner.
      const Split split{.id = next, .bytes = split_bytes, .held = next.file % 2 == 0};
      next.byte_offset += split_bytes;
      report(Scanned{split, next.byte_offset == splits_per_file * split_bytes});
    };
    std::visit(Overloaded{[&](const Begin&) { report(Opened{}); },
                          [&](const Scan& scan) {
                            next = {scan.file};
                            cut();
                          },
                          [&](const Cut&) { cut(); },
                          [&](const Deal& deal) {
                            report(Written{deal.split.id, {.read = 1, .applied = 1}});
                          },
                          [&](const Commit&) { report(Committed{}); }, [](const auto&) {}},
               order.body);
  }

  std::deque<Event> events_;
  std::vector<SplitId> next_splits_;
};

}  // namespace
}  // namespace convoy::schedule

int main(int argc, char** argv) {
  using namespace convoy::schedule;
  const auto workers =
      static_cast<uint32_t>(argc == 3 ? convoy::parse_integer(argv[1]).value_or(0) : 0);
  const int64_t splits = argc == 3 ? convoy::parse_integer(argv[2]).value_or(0) : 0;
  if (workers == 0 || splits <= 0 || splits % splits_per_file != 0) {
    fmt::print(stderr, "usage: convoy-schedule WORKERS SPLITS, with the splits in tens\n");
    return 2;
  }
  Scheduler scheduler({.inputs = std::vector<Input>(splits / splits_per_file),
                       .workers = workers,
                       .sessions = workers});
  const auto start = std::clock();
  const int64_t applied = Workers(workers).run(scheduler);
  fmt::print("{:.3f}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  return applied == splits ? 0 : 1;
}
