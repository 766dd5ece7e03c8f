#include "tests/simulation/simulate.h"

#include "tests/simulation/coordinator.h"

namespace convoy::simulation {
namespace {

constexpr uint64_t split_bytes = 100;
constexpr std::chrono::hours time_limit{2};

// Instance counts may differ from run to run.
void draw_sessions(Timeline& timeline, schedule::Settings& settings) {
  settings.sessions =
      settings.needs_one_session() ? 1 : static_cast<uint32_t>(1 + timeline.below(4));
  settings.workers = std::max(settings.sessions + static_cast<uint32_t>(timeline.below(3)),
                              static_cast<uint32_t>(settings.hosts.size()));
  settings.keeps_to_hosts = timeline.one_in(4);
}

schedule::Settings draw_settings(Timeline& timeline) {
  schedule::Settings settings;
  settings.inputs.resize(1 + timeline.below(5), {.name = "file", .skip_rows = std::nullopt});
  settings.inputs[0].skip_rows = timeline.below(2);
  if (timeline.one_in(6)) {
    settings.targets[0].sink = traits_of(TargetKind::Stream);
    settings.path = Path::Staged;
    settings.has_pipe = timeline.one_in(3);
    if (timeline.one_in(2)) settings.rate = {60 + timeline.below(600), 1 + timeline.below(600)};
  } else {
    settings.path = timeline.one_in(4) ? Path::Staged : Path::Direct;
    settings.targets[0].keyed = timeline.one_in(2);
    settings.is_repeatable = !timeline.one_in(4);
  }
  if (timeline.one_in(4)) {
    settings.targets.push_back({traits_of(TargetKind::Files)});
    settings.order = {0, 1};
  }
  settings.hosts.resize(1 + timeline.below(3));
  for (auto& input : settings.inputs) {
    if (timeline.one_in(3)) input.host = timeline.below(settings.hosts.size());
    if (!input.host && timeline.one_in(5)) input.scanners = 1;
  }
  settings.is_pass = settings.is_repeatable && timeline.one_in(3);
  if (settings.is_repeatable && !settings.is_pass && !settings.streams() && timeline.one_in(2)) {
    settings.targets[0].rows_per_partition = 2;
  }
  draw_sessions(timeline, settings);
  if (timeline.one_in(2)) settings.checkpoint_interval = Milliseconds(100 + timeline.below(1000));
  if (!settings.is_pass && timeline.one_in(10)) {
    settings.targets[0].limits.rejected = 1 + timeline.below(3);
  }
  settings.restarts = {static_cast<uint32_t>(timeline.below(8)), std::nullopt};
  settings.logon_wait = {Seconds(timeline.below(20)), Seconds(5), timeline.below(unlimited)};
  return settings;
}

Input draw_input(Timeline& timeline, size_t files) {
  Input input;
  const bool repeats_keys = timeline.one_in(2);
  for (uint32_t file = 0; file < files; ++file) {
    const bool held = timeline.one_in(3);
    for (uint64_t index = 0, count = timeline.below(14); index < count; ++index) {
      const SplitId id{file, index * split_bytes};
      const uint64_t key =
          repeats_keys && timeline.one_in(8) ? timeline.below(input.size() + 1) : input.size();
      input[id] = {
          {.id = id, .bytes = split_bytes, .hash = timeline.below(unlimited), .held = held},
          key,
          timeline.one_in(6)};
    }
  }
  return input;
}

void check_result(const World& world, const Job& job) {
  std::set<uint64_t> keys;
  std::set<SplitId> winners;
  std::set<SplitId> losers;
  Counts expected;
  auto whole = world.input;
  std::erase_if(whole, [&](const auto& split) { return world.damage.contains(split.first.file); });
  for (const auto& [id, split] : whole) {
    const bool wins = keys.insert(split.key).second || !job.settings.targets[0].keyed;
    (wins ? winners : losers).insert(id);
    expected += {.read = split.has_reject ? 2 : 1,
                 .applied = wins ? 1 : 0,
                 .rejected = split.has_reject ? 1 : 0,
                 .violations = wins ? 0 : 1};
  }
  const auto& server = world.server.value();
  const auto& finish = job.finish.value();
  if (expected.reach(job.settings.targets[0].limits)) {
    require(finish.reason == schedule::Finish::Reason::LimitReached,
            "a limit was reached and the job did not fail for it");
    const bool has_checkpoints =
        job.was_checkpointed || job.settings.streams() ||
        (job.settings.is_repeatable && job.settings.checkpoint_interval.count() > 0);
    return require(has_checkpoints || server.target().empty(),
                   "a failed step with no checkpoints changed its target");
  }
  if (finish.reason != schedule::Finish::Reason::Done) {
    throw Violation("the job failed: " + finish.message);
  }
  require(server.target() == winners, "the target does not hold each winning split once");
  require(server.violations() == losers, "error table 2 does not hold each losing split once");
  require(finish.total.targets[0] == expected, "the totals are not those of the whole job");
  const auto is_part = [](const Output& part, const auto& split) {
    return part.path == std::to_string(split.first.file) &&
           part.starting_length == split.first.byte_offset;
  };
  require(!job.settings.has_files() ||
              std::ranges::equal(job.finished_files.outputs.at(1), whole, is_part),
          "the file does not hold each split once and in order");
}

}  // namespace

int simulate(uint64_t seed, Safeguards safeguards) {
  World world{Timeline(seed)};
  auto& timeline = world.timeline;
  Job job{draw_settings(timeline)};
  world.input = draw_input(timeline, job.settings.inputs.size());
  world.settings = &job.settings;
  for (const auto& [id, split] : world.input) {
    if (job.settings.is_pass && timeline.one_in(20)) world.damage.emplace(id.file, id.byte_offset);
  }
  const auto& server = world.server.emplace(world.input, job.settings.targets[0].keyed, safeguards);
  const int faults = timeline.faults_left = static_cast<int>(timeline.below(9));
  job.run_again = [&] {
    timeline.after(timeline.delay(), [&] {
      draw_sessions(timeline, job.settings);
      std::make_shared<Coordinator>(world, job)->tick();
    });
  };
  std::make_shared<Coordinator>(world, job)->tick();
  // To the very end, when the last zombie has had its chance.
  while (timeline.run_next()) {
    require(timeline.now() < time_limit, "the job does not end");
    require(job.may_have_committed || server.target().empty(),
            "the target changed before the job's state said that it might");
    const auto& target = server.target();
    require(std::ranges::none_of(target,
                                 [&](SplitId split) { return world.damage.contains(split.file); }),
            "a part of a damaged file was committed");
    require(!job.settings.streams() || job.settings.is_pass ||
                std::equal(target.begin(), target.end(), world.input.begin(),
                           [](SplitId a, const auto& b) { return a == b.first; }),
            "a stream has committed something other than a start of its input");
  }
  check_result(world, job);
  return faults - timeline.faults_left;
}

}  // namespace convoy::simulation
