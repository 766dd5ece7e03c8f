#include "coordinator/run/resume/ledger_contents.h"

#include <algorithm>

namespace convoy::run {
namespace {

std::vector<SplitMark> marks_of(const LedgerContents& contents, uint32_t first_file,
                                bool takes_staged) {
  std::vector<SplitMark> splits;
  splits.reserve(contents.recorded.size());
  for (const auto& entry : contents.recorded) {
    if (is_application(entry.id) || (entry.path == Path::Staged && !takes_staged)) continue;
    splits.push_back({entry.id.file - first_file, entry.id.byte_offset, entry.bytes, entry.hash});
  }
  return splits;
}

void add_own(const pg::LedgerEntry& entry, LedgerContents& contents) {
  auto& recorded = contents.recorded;
  const auto& path = entry.split.path;
  if (recorded.empty()) contents.own_first_file = contents.first_file;
  auto file = !recorded.empty() && *recorded.back().file == path
                  ? recorded.back().file
                  : std::make_shared<const std::string>(path);
  recorded.push_back(
      schedule::Recorded::of(entry.split, entry.path, entry.counts, std::move(file)));
  contents.counts += entry.counts;
  contents.is_paused |= entry.paused;
  if (entry.path == Path::Direct) {
    contents.xids.insert(contents.xids.end(), entry.xids.begin(), entry.xids.end());
  }
}

void add_other(const pg::LedgerEntry& entry, LedgerContents& contents) {
  auto& other = contents.others[{entry.run, entry.step}];
  if (!entry.paused) {
    other.is_paused = false;
    other.has_committed |= entry.path == Path::Direct;
    return;
  }
  contents.has_paused_rows = true;
  // Its malformed records were its own job's business.
  contents.inherited += {.read = entry.counts.read - entry.counts.malformed,
                         .rejected = entry.counts.rejected,
                         .staged = entry.counts.staged};
  contents.first_file = entry.split.id.file + 1;
}

}  // namespace

bool LedgerContents::has_committed() const {
  return std::ranges::count(recorded, Path::Direct, &schedule::Recorded::path) > 0;
}

std::vector<SplitMark> LedgerContents::splits() const {
  return marks_of(*this, own_first_file, true);
}

std::vector<SplitMark> LedgerContents::committed_splits() const {
  return applications > 0 ? splits() : marks_of(*this, 0, false);
}

LedgerContents read_contents(pg::Connection& session, const TargetPlan& plan) {
  LedgerContents contents;
  bool lacks_xids = false;
  pg::read_ledger(session, plan, [&](const pg::LedgerEntry& entry) {
    const bool is_own = entry.run == plan.stamp.run && entry.step == plan.stamp.step;
    is_own ? add_own(entry, contents) : add_other(entry, contents);
    lacks_xids |= is_own && entry.path == Path::Direct && entry.xids.empty();
    if (entry.path == Path::Staged) {
      contents.work_rows += entry.counts.staged + entry.counts.rejected;
    }
    // The size of an application is the number of its partitions.
    if (is_application(entry.split.id) && ++contents.applications >= entry.split.bytes) {
      contents.are_all_applied = true;
    }
  });
  if (lacks_xids) contents.xids.clear();
  std::ranges::sort(contents.recorded, {}, &schedule::Recorded::id);
  return contents;
}

}  // namespace convoy::run
