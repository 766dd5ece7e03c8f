#include "coordinator/schedule/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/simulation/simulate.h"

namespace convoy::test {
namespace {

using namespace schedule;
using testing::HasSubstr;

std::string violations_without(simulation::Safeguards safeguards) {
  std::string all;
  for (uint64_t seed = 1; seed <= 500; ++seed) {
    try {
      simulation::simulate(seed, safeguards);
    } catch (const simulation::Violation& violation) {
      all += std::string(violation.what()) + '\n';
    }
  }
  return all;
}

TEST(Simulation, CatchesAMissingFence) {
  EXPECT_EQ(violations_without({}), "");
  // The ledger's key then still stops the second commit, at the price of the job.
  const auto with_key = violations_without({.fence = false});
  EXPECT_THAT(with_key, HasSubstr("the ledger already has a split that was dealt"));
  EXPECT_THAT(with_key, testing::Not(HasSubstr("committed twice")));
  EXPECT_THAT(violations_without({.fence = false, .ledger_key = false}),
              HasSubstr("a split was committed twice"));
}

// Takes one worker through an attempt, as far as being dealt the file's only split.
void deal_one_split(Scheduler& scheduler) {
  scheduler.step(Tick{std::chrono::hours(scheduler.attempt())});
  scheduler.step(WorkerUp{0});
  scheduler.step(Prepared{});
  scheduler.step(Reported{0, scheduler.attempt(), Opened{"endpoint"}});
  scheduler.step(Reported{0, scheduler.attempt(),
                          Scanned{{.path = "in.txt", .bytes = 9, .first_line = 70}, true}});
}

const Finish* finish_in(const Actions& actions) {
  return actions.empty() ? nullptr : std::get_if<Finish>(&actions.back());
}

TEST(Scheduler, ASplitThatKillsEveryWorkerEndsTheJobWithItsPosition) {
  for (const auto& [restarts, deaths] : {std::pair{2U, 3}, {1'000'000U, 10}}) {
    Scheduler scheduler({.inputs = {{"in.txt"}}, .restarts = {restarts, std::nullopt}});
    Actions actions;
    for (int death = 0; death < deaths; ++death) {
      ASSERT_EQ(finish_in(actions), nullptr);
      deal_one_split(scheduler);
      actions = scheduler.step(WorkerLost{0, "was killed by signal 11"});
    }
    ASSERT_NE(finish_in(actions), nullptr);
    EXPECT_EQ(finish_in(actions)->message,
              "worker 1 was killed by signal 11 while working on the records from in.txt:70");
  }
}

TEST(Scheduler, CommitsNothingIfTheRowsDoNotAddUp) {
  Scheduler scheduler({.inputs = {{"in.txt"}}});
  deal_one_split(scheduler);
  const auto actions =
      scheduler.step(Reported{0, 1, Written{.counts = {.read = 5, .applied = 3, .rejected = 1}}});
  ASSERT_EQ(actions.size(), 2);
  EXPECT_TRUE(std::holds_alternative<End>(std::get<Send>(actions[0]).body));
  EXPECT_THAT(std::get<Finish>(actions[1]).message, HasSubstr("5 were read, 4 are accounted for"));
}

}  // namespace
}  // namespace convoy::test
