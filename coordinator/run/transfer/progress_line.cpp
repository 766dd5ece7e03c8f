#include "coordinator/run/transfer/progress_line.h"

#include <fmt/core.h>

#include <cmath>

#include "coordinator/log/console.h"

namespace convoy::run {

ProgressLine::~ProgressLine() { log::show_progress(""); }

double ProgressLine::share_of(const schedule::Progress& progress) const {
  const auto [done, all] = workload_.records > 0 ? std::pair<uint64_t, uint64_t>(
                                                       progress.targets[0].read, workload_.records)
                                                 : std::pair(progress.bytes, workload_.bytes);
  return all == 0 ? 0 : std::min(1.0, static_cast<double>(done) / static_cast<double>(all));
}

void ProgressLine::show(std::string_view activity, const schedule::Progress& total,
                        const schedule::Progress& committed) {
  const auto& counts = total.targets[0];
  if (!start_ && counts.read > 0) start_ = committed;
  if (!pace_.due()) return;
  const double seconds = clock_.seconds();
  const double share = share_of(total);
  const double gained = start_ ? share - share_of(*start_) : 0;
  const int64_t rows = counts.read - (start_ ? start_->targets[0].read : 0);
  auto text = fmt::format("{}  {} rows/s  {} rejected", log::counted(counts.read, "row"),
                          log::with_commas(std::llround(static_cast<double>(rows) / seconds)),
                          log::with_commas(counts.bad()));
  if (workload_.records > 0 || workload_.bytes > 0) {
    text = fmt::format("{:3.0f}%  {}", std::floor(share * 100), text);
  }
  if (activity != "running") {
    text += fmt::format("  {}", activity.substr(activity.starts_with("running, ") ? 9 : 0));
  } else if (gained > 0) {
    text += fmt::format("  {} left", log::duration_text(seconds * (1 - share) / gained));
  }
  log::show_progress(text);
}

}  // namespace convoy::run
