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
  scheduler.step(Reported{0, scheduler.attempt(), Opened{}});
  scheduler.step(Reported{0, scheduler.attempt(),
                          Scanned{{.path = "in.txt", .bytes = 9, .first_line = 70}, true}});
}

const Finish* finish_in(const Actions& actions) {
  return actions.empty() ? nullptr : std::get_if<Finish>(&actions.back());
}

bool commits(const Actions& actions) {
  return std::ranges::any_of(actions, [](const Action& action) {
    const auto* order = std::get_if<Send>(&action);
    return order != nullptr && std::holds_alternative<Commit>(order->body);
  });
}

const Halt sigterm{.commit_by = Milliseconds(1300), .checkpoint_by = Milliseconds(600)};
const Reported split_written{0, 1, Written{}};

TEST(Scheduler, SigtermRollsBackWithoutACheckpointInterval) {
  Scheduler scheduler({.inputs = {{"in.txt"}}});
  deal_one_split(scheduler);
  const auto actions = scheduler.step(sigterm);
  ASSERT_NE(finish_in(actions), nullptr);
  EXPECT_EQ(finish_in(actions)->reason, Finish::Reason::Killed);
  EXPECT_FALSE(commits(actions));
}

TEST(Scheduler, SigtermTakesALastCheckpointOnlyInTime) {
  for (const bool is_in_time : {true, false}) {
    Scheduler scheduler({.inputs = {{"in.txt"}}, .checkpoint_interval = Seconds(60)});
    deal_one_split(scheduler);
    EXPECT_EQ(finish_in(scheduler.step(sigterm)), nullptr);
    EXPECT_EQ(finish_in(scheduler.step(Tick{Milliseconds(is_in_time ? 599 : 600)})) == nullptr,
              is_in_time);
    EXPECT_EQ(commits(scheduler.step(split_written)), is_in_time);
  }
}

TEST(Scheduler, ACommitThatHasBegunGetsItsTimeAndNoMore) {
  for (const bool ends : {true, false}) {
    Scheduler scheduler({.inputs = {{"in.txt"}}});
    deal_one_split(scheduler);
    ASSERT_TRUE(commits(scheduler.step(split_written)));
    EXPECT_EQ(finish_in(scheduler.step(sigterm)), nullptr);
    EXPECT_EQ(finish_in(scheduler.step(Tick{Milliseconds(1299)})), nullptr);
    const auto actions =
        scheduler.step(ends ? Event(Reported{0, 1, Committed{}}) : Tick{Milliseconds(1300)});
    ASSERT_NE(finish_in(actions), nullptr);
    EXPECT_EQ(finish_in(actions)->reason, ends ? Finish::Reason::Done : Finish::Reason::Killed);
  }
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
  ASSERT_EQ(actions.size(), 3);
  EXPECT_TRUE(std::holds_alternative<EndOfInput>(actions[0]));
  EXPECT_TRUE(std::holds_alternative<End>(std::get<Send>(actions[1]).body));
  EXPECT_THAT(std::get<Finish>(actions[2]).message, HasSubstr("5 were read, 4 are accounted for"));
}

// The rows that a Stream takes in each of six steps of ten seconds.
std::vector<uint64_t> rows_allowed(Rate rate) {
  Throttle throttle(rate);
  std::vector<uint64_t> rows(6);
  for (Milliseconds now(0); now < Seconds(60); now += Milliseconds(50)) {
    const uint64_t allowed = throttle.allowance(now);
    throttle.spend(allowed);
    rows[now / Seconds(10)] += allowed;
  }
  return rows;
}

TEST(Throttle, SharesAMinuteAmongItsSlices) {
  using testing::ElementsAre;
  EXPECT_THAT(rows_allowed({900, 6}), testing::Each(150));
  EXPECT_THAT(rows_allowed({900, 2, 2}), ElementsAre(225, 0, 0, 225, 0, 0));
  EXPECT_THAT(rows_allowed({2, 6}), ElementsAre(1, 0, 0, 1, 0, 0));
  EXPECT_THAT(rows_allowed({60'000, 1}), ElementsAre(60'000, 0, 0, 0, 0, 0));
}

}  // namespace
}  // namespace convoy::test
