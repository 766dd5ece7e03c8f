#include "tests/simulation/journal_order.h"

#include <array>
#include <set>

#include "common/failure.h"
#include "coordinator/journal/journal.h"
#include "tests/simulation/timeline.h"

namespace convoy::simulation {
namespace {

struct Killed {};

enum class Kind : uint8_t { Ddl, Commands, Load, Export, Farm };

// A step, and all that it has done to the world. Its units are groups, commands, splits, output
// files or input files.
struct Step {
  std::string name;
  Kind kind;
  std::vector<int> times_done;  // Of each unit.
  std::vector<int> times_interrupted;
  std::optional<std::set<size_t>> ledger;
  std::set<size_t> archived;
  std::vector<size_t> error_file;  // Each of a farm's files has one bad record.
};

struct World {
  Timeline timeline;
  std::vector<Step> steps;
  std::optional<JobState> database;
  std::array<std::optional<JobState>, 3> machines;
  std::set<uint64_t> committed_transactions;
  uint64_t last_number = 0;
  bool is_killed = false;
  bool is_ending = false;
  bool is_finished = false;  // The database has forgotten the run after its last step.

  // Whatever a killed process goes on to do while it unwinds has no effect.
  void may_kill() {
    is_killed = is_killed || timeline.strikes(12);
    if (is_killed) throw Killed();
  }
  void act(const std::function<void()>& action) {
    may_kill();
    action();
    may_kill();
  }
  // The server may be lost before a commit, or after it and before its answer.
  void commit(const std::function<void()>& action) {
    if (timeline.strikes(30)) throw Failure("the server is lost");
    act(action);
    if (timeline.strikes(30)) throw Failure("the server is lost");
  }
};

class Copy final : public journal::Storage {
 public:
  Copy(World& world, std::optional<JobState>& place) : world_(&world), place_(&place) {}

  void write(const JobState& state) override { change(state); }
  void remove() override { change(std::nullopt); }

 private:
  void change(const std::optional<JobState>& state) {
    if (place_ != &world_->database) return world_->act([&] { *place_ = state; });
    world_->commit([&] {
      world_->is_finished = !state && world_->is_ending;
      *place_ = state;
    });
  }

  World* world_;
  std::optional<JobState>* place_;
};

// One process, which uses the journal as the real steps do.
class Process {
 public:
  Process(World& world, std::optional<JobState>& machine)
      : world_(&world), local_(world, machine), database_(world, world.database) {
    const auto* stored = world.database ? &*world.database : nullptr;
    if (stored != nullptr && machine && machine->run == stored->run) {
      first_ = journal::reconcile(*machine, stored).value_or(JobState());
    } else if (stored != nullptr) {
      first_ = *stored;
      first_.owner = ++world.last_number;
    } else if (const auto kept = machine ? journal::reconcile(*machine, nullptr) : std::nullopt) {
      first_ = *kept;
    } else {
      first_ = {.run = ++world.last_number};
    }
  }

  void run() {
    journal_.keep_in(database_);
    try {
      journal_.replace(first_);
      for (auto& step : world_->steps) run(step);
    } catch (const Failure&) {
      journal_.suspend();
      throw;
    }
    world_->is_ending = true;
    journal_.forget();
  }

 private:
  void run(Step& step) {
    auto& state = journal_.step(step.name);
    if (state.status != StepStatus::Done) {
      switch (step.kind) {
        case Kind::Ddl: run_groups(step, state); break;
        case Kind::Commands: run_commands(step, state); break;
        case Kind::Load: load(step, state); break;
        case Kind::Export: publish(step, state); break;
        case Kind::Farm: run_passes(step, state); break;
      }
    }
    journal_.finish_step(state, 0, [&] { world_->commit([&] { step.ledger.reset(); }); });
  }

  void run_groups(Step& step, StepState& state) {
    const std::vector<Fingerprint> fingerprints(step.times_done.size() + 1);
    if (state.may_have_committed) {
      journal_.settle_groups(
          state, fingerprints,
          state.groups_done + world_->committed_transactions.count(state.transaction));
    }
    for (size_t group = state.groups_done; group < step.times_done.size(); ++group) {
      const uint64_t transaction = ++world_->last_number;
      journal_.commit_group(state, fingerprints, transaction, [&] {
        world_->commit([&] {
          world_->committed_transactions.insert(transaction);
          ++step.times_done[group];
        });
      });
    }
  }

  // A command may run again, but only if the journal knows that it was interrupted.
  void run_commands(Step& step, StepState& state) {
    const std::vector<Fingerprint> fingerprints(step.times_done.size());
    if (state.may_have_committed) ++step.times_interrupted.at(state.groups_done);
    for (size_t command = state.groups_done; command < step.times_done.size(); ++command) {
      journal_.run_command(state, fingerprints, [&] {
        world_->act([&] { ++step.times_done[command]; });
        return true;
      });
    }
  }

  std::set<size_t>& open_ledger(Step& step, StepState& state) {
    require(step.ledger || !state.may_have_committed, "the ledger of an unfinished step is gone");
    journal_.begin_transfer();
    if (!step.ledger) world_->commit([&] { step.ledger.emplace(); });
    state.may_have_committed = !step.ledger.value().empty();
    return step.ledger.value();
  }

  void commit_rows(Step& step, StepState& state, size_t unit, bool is_changed) {
    if (step.ledger.value().contains(unit)) return;
    journal_.before_commit(state, is_changed);
    world_->commit([&] {
      const auto& stored = world_->database.value().steps;
      require(std::ranges::find(stored, step.name, &StepState::name)->may_have_committed,
              "a target changed before the database's state said that it might");
      step.ledger.value().insert(unit);
      ++step.times_done[unit];
    });
    ++state.counts.read;
    journal_.note_counts();
  }

  void load(Step& step, StepState& state) {
    open_ledger(step, state);
    for (size_t split = 0; split < step.times_done.size(); ++split) {
      commit_rows(step, state, split, false);
    }
  }

  // Each output is added to a file, which can be repeated only from a length that was saved first.
  void publish(Step& step, StepState& state) {
    if (!state.result.is_publishing) {
      state.result.targets = {{.outputs = std::vector<Output>(step.times_done.size())}};
      journal_.begin_publishing(state);
    }
    journal_.publish([&](const auto& save) {
      for (size_t i = 0; i < step.times_done.size(); ++i) {
        auto& output = state.result.targets[0].outputs[i];
        if (std::exchange(output.publication, Publication::Begun) == Publication::Waiting) {
          output.starting_length = step.times_done[i];
        }
        save();
        world_->act([&] { step.times_done[i] = static_cast<int>(output.starting_length) + 1; });
      }
    });
  }

  void run_passes(Step& step, StepState& state) {
    auto& passes = state.passes;
    auto& ledger = open_ledger(step, state);
    if (!state.may_have_committed && !passes.is_committed) passes.claims.clear();
    passes.targets.resize(1);
    while (!passes.claims.empty() || claim_files(step, passes)) {
      if (!passes.is_committed) {
        for (const auto& claim : passes.claims) commit_rows(step, state, claim.source, true);
        passes.is_committed = true;
        passes.error_files = {{.size = step.error_file.size()}};
      }
      journal_.finish_pass(state,
                           {.keep_bad_records = [&] { append_bad_records(step, passes); },
                            .archive = [&] { archive(step, passes); },
                            .clear_ledgers = [&] { world_->commit([&] { ledger.clear(); }); },
                            .forget_claims = [&] { passes = {.targets = passes.targets}; }});
    }
  }

  static bool claim_files(const Step& step, Passes& passes) {
    for (uint32_t file = 0; file < step.times_done.size() && passes.claims.size() < 2; ++file) {
      if (!step.archived.contains(file)) passes.claims.push_back({.source = file});
    }
    return !passes.claims.empty();
  }

  void append_bad_records(Step& step, const Passes& passes) {
    for (const auto& before : passes.error_files) {
      world_->act([&] { step.error_file.resize(before.size); });
      for (const size_t file : step.ledger.value()) {
        world_->act([&] { step.error_file.push_back(file); });
      }
    }
  }

  void archive(Step& step, const Passes& passes) {
    for (const auto& claim : passes.claims) {
      require(step.times_done[claim.source] > 0,
              "a file was archived before its rows were committed");
      world_->act([&] { step.archived.insert(claim.source); });
    }
  }

  World* world_;
  Copy local_;
  Copy database_;
  JobState first_;
  journal::Journal journal_{{}, local_};
};

void check_result(const World& world) {
  for (const auto& step : world.steps) {
    for (size_t unit = 0; unit < step.times_done.size(); ++unit) {
      require(step.times_done[unit] >= 1, "some work was never done");
      require(step.times_done[unit] <= 1 + step.times_interrupted[unit],
              "some work was done twice");
      require(step.kind != Kind::Farm || std::ranges::count(step.error_file, unit) == 1,
              "the error file does not hold each bad record once");
    }
    require(step.kind != Kind::Farm || step.archived.size() == step.times_done.size(),
            "a file was not archived");
    require(!step.ledger, "a ledger was left");
  }
}

}  // namespace

int simulate_journal(uint64_t seed) {
  World world{Timeline(seed)};
  auto& timeline = world.timeline;
  for (uint64_t i = 0, count = 1 + timeline.below(4); i < count; ++i) {
    const std::vector<int> units(1 + timeline.below(5));
    world.steps.push_back({std::to_string(i), static_cast<Kind>(timeline.below(5)), units, units});
  }
  const int faults = timeline.faults_left = static_cast<int>(timeline.below(9));
  for (int tries = 0; !world.is_finished; ++tries) {
    require(tries <= faults, "the job does not end");
    world.is_killed = world.is_ending = false;
    try {
      Process(world, world.machines.at(timeline.below(world.machines.size()))).run();
    } catch (const Killed&) {
      continue;
    } catch (const Failure&) {
      continue;
    }
  }
  check_result(world);
  return faults - timeline.faults_left;
}

}  // namespace convoy::simulation
