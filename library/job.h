#pragma once

#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "common/library_channel.h"
#include "library/include/convoy/convoy.h"
#include "library/process.h"

namespace convoy::api {

// A running `convoy run`. Destroying it stops the job, and rolls back what is not committed.
class Job {
 public:
  // `request` is the first message, less what the settings give. `rows` is the job's end of the
  // pipe or socket for them. Throws Error, and std::invalid_argument for text that is not UTF-8.
  Job(const Settings& settings, nlohmann::json request, int rows = -1);
  Job(const Job&) = delete;
  ~Job();

  // Waits until so many records are checkpointed. False if the job has ended first.
  bool checkpoint(int64_t records);
  // Throws Error if the job has failed.
  Result wait();

 private:
  void listen(const Descriptor& console, const std::function<void(std::string_view)>& on_line);
  void take_messages();

  LibraryChannel channel_;
  std::optional<Process> process_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t checkpointed_ = 0;  // These two under the mutex.
  bool has_ended_ = false;
  std::string id_;  // These two are the listener's until it has ended.
  nlohmann::json report_;
  std::jthread listener_;
};

}  // namespace convoy::api
