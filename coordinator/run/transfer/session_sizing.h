#pragma once

#include "coordinator/launch/worker_pool.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/schedule/events.h"

namespace convoy::run {

// How many sessions write a step's rows, and how fast.

// Sets the sessions, and as many workers. `bytes` is about the size of the input.
void choose_sessions(const plan::Transfer& transfer, uint64_t bytes, const launch::Cluster& cluster,
                     schedule::Settings& settings);
bool is_worth_replacing_directly(const plan::Transfer& transfer, uint64_t bytes,
                                 const launch::Cluster& cluster);
bool is_worth_rebuilding_indexes(const plan::Transfer& transfer, uint64_t bytes,
                                 const launch::Cluster& cluster);

// Makes sure of a worker on each host that alone has an input, and on this machine if `needs_here`.
void place_workers(launch::WorkerPool& workers, bool needs_here, schedule::Settings& settings);

// The rates of a step's Streams, of which the lowest rules.
class Rates {
 public:
  explicit Rates(const plan::Transfer& transfer);

  schedule::Rate lowest() const;
  // Throws Failure if no Stream has the request's name.
  void change(const Request& request);

 private:
  std::vector<std::pair<std::string, schedule::Rate>> streams_;
};

}  // namespace convoy::run
