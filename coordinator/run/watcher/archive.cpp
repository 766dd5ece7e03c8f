#include "coordinator/run/watcher/archive.h"

#include <fmt/core.h>

namespace convoy::run {
namespace {

using metrics::FileOutcome;

constexpr std::chrono::hours watch_length{1};
constexpr size_t most_watched = 10'000;
constexpr uint64_t most_kept_bytes = uint64_t{1} << 30;

}  // namespace

// A new time alone is no change.
bool Archive::has_changed(const Claim& claim, const Sighting& now) const {
  return now.stamp.size != claim.claimed.size ||
         (now.stamp.modified_ns != claim.claimed.modified_ns &&
          directory_->examine({now.stamp.path}, true).at(0).content != claim.content);
}

Claim Archive::as_changed(Claim claim) const {
  directory_->context().metrics.count_file(FileOutcome::Changed);
  claim.reason = fmt::format("it has changed since its {} bytes were {}; the change is not loaded",
                             claim.claimed.size, claim.fate == Fate::Load ? "loaded" : "skipped");
  return claim;
}

bool Archive::put_away(std::span<const Claim> claims, const Contents& contents) {
  std::vector<const Claim*> own;
  std::vector<std::string> paths;
  for (const auto& claim : claims) {
    if (!directory_->holds(claim)) continue;
    own.push_back(&claim);
    paths.push_back(claim.claimed.path);
  }
  const auto files = directory_->examine(std::move(paths), false);
  std::vector<Claim> whole;
  std::vector<Claim> unfinished;
  std::vector<Claim> aside;
  bool any_stays = false;
  for (size_t i = 0; i < files.size(); ++i) {
    const auto& claim = *own[i];
    if (!files[i].exists) continue;
    if (has_changed(claim, files[i])) {
      claim.fate == Fate::Load ? aside.push_back(as_changed(claim)) : unfinished.push_back(claim);
    } else if (claim.fate == Fate::SetAside) {
      directory_->context().metrics.count_file(FileOutcome::SetAside);
      aside.push_back(claim);
    } else if (claim.fate == Fate::Skip && contents.find(claim.content) == nullptr) {
      directory_->note(claim.path, "is not skipped after all, since that content was not loaded");
      any_stays = true;
    } else {
      whole.push_back(claim);
    }
  }
  send_back(unfinished, aside);
  directory_->set_aside(aside);
  archive(whole);
  return any_stays;
}

void Archive::send_back(const std::vector<Claim>& claims, std::vector<Claim>& aside) const {
  std::vector<Move> moves;
  for (const auto& claim : claims) moves.push_back(directory_->to_sender(claim));
  const auto moved = directory_->move(std::move(moves));
  for (size_t i = 0; i < moved.size(); ++i) {
    const std::string text = "changed while it was being read, and none of it is loaded";
    if (!moved[i].problem.empty()) {
      aside.emplace_back(claims[i]).reason = "it " + text;
    } else if (directory_->archiving().vigil.is_active()) {
      directory_->note(claims[i].path, text + "; it waits until it stops changing");
    } else {
      directory_->warn(claims[i].path, text);
    }
  }
}

void Archive::archive(const std::vector<Claim>& claims) {
  std::vector<Move> moves;
  for (const auto& claim : claims) moves.push_back(directory_->to_archive(claim));
  const auto moved = directory_->move(std::move(moves));
  std::vector<Claim> stuck;
  for (size_t i = 0; i < moved.size(); ++i) {
    auto claim = claims[i];
    if (!moved[i].problem.empty()) {
      claim.reason = "its rows are loaded, but Convoy " + moved[i].problem;
      if (directory_->archiving().is_fatal) {
        throw Failure(
            printable(claim.path) + ": " + claim.reason,
            "fix that and run the job again, which archives the file and does not load it twice");
      }
      stuck.push_back(claim);
    } else if (directory_->archiving().vigil.is_active()) {
      claim.claimed.path = moved[i].stamp.path;
      recent_.push_back({claim, moved[i].inode, moved[i].born_ns, steady_now()});
    }
    directory_->context().metrics.count_file(claim.fate == Fate::Load ? FileOutcome::Loaded
                                                                      : FileOutcome::Skipped);
  }
  directory_->set_aside(stuck);
  forget(recent_.size() - std::min(recent_.size(), most_watched));
}

void Archive::check_recent() {
  std::vector<std::string> paths;
  for (const auto& recent : recent_) paths.push_back(recent.claim.claimed.path);
  const auto files = directory_->examine(std::move(paths), false);
  std::vector<Claim> changed;
  uint64_t kept_bytes = 0;
  size_t expired = 0;
  auto all = std::exchange(recent_, {});
  for (size_t i = all.size(); i-- > 0;) {
    auto& [claim, inode, born_ns, archived] = all[i];
    if (!files[i].exists || files[i].inode != inode || files[i].born_ns != born_ns) continue;
    if (has_changed(claim, files[i])) {
      changed.push_back(as_changed(claim));
      continue;
    }
    claim.claimed = files[i].stamp;
    if (directory_->is_kept(claim.claimed.path)) kept_bytes += claim.claimed.size;
    if (kept_bytes > most_kept_bytes || steady_now() - archived > watch_length) ++expired;
    recent_.push_front(std::move(all[i]));
  }
  directory_->set_aside(changed);
  forget(expired);
}

void Archive::forget(size_t count) {
  std::vector<Move> removals;
  for (; count > 0; --count, recent_.pop_front()) {
    const auto& path = recent_.front().claim.claimed.path;
    if (directory_->is_kept(path)) removals.push_back({path});
  }
  directory_->move(std::move(removals));
}

}  // namespace convoy::run
