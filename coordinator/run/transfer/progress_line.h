#pragma once

#include "coordinator/schedule/events.h"

namespace convoy::run {

// How much a step has to read, by whichever measure is known. Both may be 0.
struct Workload {
  uint64_t records = 0;
  uint64_t bytes = 0;
};

// What a terminal shows while a data step runs.
class ProgressLine {
 public:
  explicit ProgressLine(Workload workload) : workload_(workload) {}
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::string_view activity, const schedule::Progress& total,
            const schedule::Progress& committed);

 private:
  double share_of(const schedule::Progress& progress) const;

  Workload workload_;
  Stopwatch clock_;
  Pace pace_{Milliseconds(200)};
  std::optional<schedule::Progress> start_;  // What earlier runs have done does not set the pace.
};

}  // namespace convoy::run
