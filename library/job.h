#pragma once

#include <sys/types.h>

#include <mutex>
#include <thread>

#include "common/file.h"
#include "include/convoy/convoy.h"

namespace convoy::api {

// The path by which a job's script names its end of the channel.
constexpr std::string_view channel_path = "/dev/fd/3";

// As a string of a job script.
std::string quoted(std::string_view text);
// Throws Error if the result is negative.
int checked(int result, const char* verb);

// A running `convoy run`. Destroying it stops the job, and rolls back what is not committed.
class Job {
 public:
  // Runs `script`, or else the file at `script_path`. Throws Error.
  Job(const Settings& settings, const std::string& script_path, std::string_view script = {},
      int channel = -1);
  Job(const Job&) = delete;
  ~Job();

  // What `convoy job` prints for this job. Nothing if that fails, or the job has no id yet.
  std::optional<std::string> tell(const std::string& verb);
  bool has_ended();
  // Throws Error if the job has failed.
  Result wait();

 private:
  void listen(const Descriptor& console, const std::function<void(std::string_view)>& on_line);

  std::string program_;
  Descriptor report_;
  Descriptor lifeline_;
  Descriptor process_;  // Which cannot be mistaken for another, as an id can.
  std::mutex mutex_;
  std::string id_;
  std::string last_error_;
  std::jthread listener_;
};

}  // namespace convoy::api
