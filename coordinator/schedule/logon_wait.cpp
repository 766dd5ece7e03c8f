#include "coordinator/schedule/logon_wait.h"

#include <algorithm>
#include <random>

namespace convoy::schedule {
namespace {

constexpr Milliseconds first_pause{400};
constexpr Seconds notice_interval{60};

}  // namespace

std::optional<LogonWait::Pause> LogonWait::refused(Milliseconds now, const std::string& reason) {
  if (!since_) since_ = next_notice_ = now;
  const auto waited = now - *since_;
  if (waited >= limit_) return std::nullopt;
  // A server that comes free is noticed within a quarter of the time waited so far.
  const auto longest =
      std::min(first_pause + waited / 4, std::max<Milliseconds>(longest_pause_, Seconds(1)));
  chance_ = std::mt19937_64(chance_)();
  Pause pause{longest / 4 + Milliseconds(chance_ % (longest * 3 / 4).count())};
  if (now >= next_notice_) {
    pause.notice = "Waiting to log on: " + reason;
    next_notice_ = now + notice_interval;
  }
  return pause;
}

}  // namespace convoy::schedule
