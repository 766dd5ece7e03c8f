#pragma once

// The running jobs of a user. Each has a locked file that names its private folder of sockets.

#include <vector>

#include "coordinator/state/home.h"
#include "coordinator/state/lock_file.h"

namespace convoy::state {

class Registration {
 public:
  Registration(const Home& home, const std::string& job_id);
  ~Registration();

  const std::string& folder() const { return folder_; }

 private:
  std::unique_ptr<LockFile> lock_;
  std::string folder_;
};

struct RunningJob {
  std::string id;
  std::string folder;
};
// Also clears away what killed coordinators have left.
std::vector<RunningJob> running_jobs(const Home& home);

// Where a job takes commands. Only its owner can enter the folder.
inline std::string command_endpoint(const std::string& folder) {
  return "ipc://" + folder + "/commands";
}

}  // namespace convoy::state
