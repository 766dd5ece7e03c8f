#include "coordinator/run/watcher/watch.h"

#include <fmt/core.h>

namespace convoy::run {
namespace {

// Listing a backlog again and again would take time that grows with its square.
constexpr int work_per_listing = 10;

bool is_same(const Sighting& a, const Sighting& b) {
  return a.inode == b.inode && a.stamp.size == b.stamp.size &&
         a.stamp.modified_ns == b.stamp.modified_ns;
}

}  // namespace

Watch::Watch(WatchedDirectory watched)
    : directory(std::move(watched)),
      arrivals_(directory.archiving().vigil.is_active() ? directory.archiving().vigil.interval
                                                        : Seconds(0),
                directory.input().order != plan::FileOrder::Any) {}

void Watch::recover(bool takes_over) {
  std::vector<Move> removals;
  std::vector<Claim> doubtful;
  std::set<std::string> others;
  left_.clear();
  for (const auto& file : directory.claimed_files()) {
    const auto& path = file.stamp.path;
    if (!directory.is_own_step(path)) {
      others.insert(path.substr(0, path.rfind('/', path.rfind('/') - 1)));
    } else if (directory.is_kept(path)) {
      if (!next_scan_) removals.push_back({path});
    } else if (takes_over || directory.is_own_run(path)) {
      left_.push_back(path);
    } else {
      directory.context().metrics.count_file(metrics::FileOutcome::SetAside);
      doubtful.emplace_back(directory.claim_of(file)).reason =
          "a run that was given up may have committed its rows; send it again if the target lacks "
          "them";
    }
  }
  directory.move(std::move(removals));
  directory.set_aside(doubtful);
  for (const auto& folder : others) {
    if (!next_scan_) {
      directory.note(
          folder,
          "holds files that another job or reader has claimed; if that will not run again, "
          "check the target for their rows and move back those that it lacks");
    }
  }
}

void Watch::scan_if_due() {
  const auto& vigil = directory.archiving().vigil;
  const auto begun = steady_now();
  const bool is_late = vigil.stop && WallClock::now() >= *vigil.stop;
  if (is_over_ || (next_scan_ ? begun < *next_scan_ && begun < end_ && !is_late
                              : vigil.start && WallClock::now() < *vigil.start)) {
    return;
  }
  auto files = directory.scan();
  const auto ended = steady_now();
  const auto unlisted_before = std::exchange(unlisted_, {});
  for (const auto& folder : files) {
    if (folder.exists || !unlisted_.insert(folder.stamp.path).second ||
        unlisted_before.contains(folder.stamp.path)) {
      continue;
    }
    directory.warn(folder.stamp.path, "is passed over: " + folder.problem);
  }
  std::erase_if(files, [](const Sighting& file) { return !file.exists; });
  if (is_late && !next_scan_) {
    directory.note(directory.input().name,
                   "is scanned only once, since the VigilStopTime has passed");
  }
  arrivals_.note(std::move(files), begun, ended);
  archive.check_recent();
  if (!next_scan_ && vigil.length) end_ = ended + *vigil.length;
  next_scan_ = ended + std::max<Milliseconds>(vigil.interval, (ended - begun) * work_per_listing);
  is_over_ = !vigil.is_active() || is_late || begun >= end_;
}

// `settled` gets each file as the scan saw it.
std::vector<std::string> Watch::take_from_sender(uint64_t most_files, uint64_t most_bytes,
                                                 std::vector<Sighting>& settled) {
  Backlog all;
  const auto ready = arrivals_.take(most_files, most_bytes, all);
  const auto round = directory.new_round();
  std::vector<Move> moves;
  for (const auto& file : ready) {
    moves.push_back({file.stamp.path, directory.claimed_path(file.stamp.path, round)});
  }
  const auto moved = directory.move(std::move(moves));
  std::vector<std::string> paths;
  for (size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i].problem.empty()) {
      if (arrivals_.put_back(ready[i].stamp.path)) {
        directory.warn(ready[i].stamp.path, "is left in place for now: Convoy " + moved[i].problem);
      }
    } else if (moved[i].exists) {
      paths.push_back(moved[i].stamp.path);
      settled.push_back(ready[i]);
      taken_ += {1, ready[i].stamp.size, all.oldest};
    }
  }
  return paths;
}

void Watch::claim(uint64_t most_files, uint64_t most_bytes, std::vector<Claim>& claims) {
  std::vector<Sighting> settled;
  const auto files = directory.examine(
      left_.empty() ? take_from_sender(most_files, most_bytes, settled) : std::exchange(left_, {}),
      true);
  for (size_t i = 0; i < files.size(); ++i) {
    if (!files[i].exists) continue;
    auto claim = directory.claim_of(files[i]);
    if (settled.empty()) taken_ += {1, claim.claimed.size, steady_now()};
    if (!settled.empty() && directory.archiving().vigil.is_active() &&
        !is_same(settled[i], files[i])) {
      if (directory.move({directory.to_sender(claim)}).at(0).problem.empty()) continue;
      claim.reason = "it changed just as it was claimed, and its name is in use again";
    } else if (!files[i].problem.empty()) {
      claim.reason =
          replace_all(files[i].problem, printable(claim.claimed.path), printable(claim.path));
    }
    if (!claim.reason.empty()) claim.fate = Fate::SetAside;
    claims.push_back(std::move(claim));
  }
}

void Watch::log_what_is_left() const {
  const size_t files = arrivals_.backlog().files;
  if (files == 0) return;
  directory.note(directory.input().name, fmt::format("still matches {} {}, left for the next run",
                                                     files, files == 1 ? "file" : "files"));
}

bool Watch::give_back() {
  archive.forget_recent();
  std::vector<Move> moves;
  for (const auto& file : directory.claimed_files()) {
    if (directory.is_own_step(file.stamp.path) && directory.is_own_run(file.stamp.path)) {
      moves.push_back(directory.to_sender(directory.claim_of(file)));
    }
  }
  // Of two with one name the later goes back, since what stays claimed loads first.
  std::reverse(moves.begin(), moves.end());
  const auto moved = directory.move(std::move(moves));
  return std::all_of(moved.begin(), moved.end(),
                     [](const Sighting& file) { return file.problem.empty(); });
}

}  // namespace convoy::run
