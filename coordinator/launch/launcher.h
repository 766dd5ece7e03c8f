#pragma once

#include <memory>

#include "common/messages/control.h"
#include "common/process.h"
#include "coordinator/launch/cluster.h"

namespace convoy::launch {

// A worker, or the ssh or srun that stands for it. Destroying it ends the worker.
class WorkerProcess {
 public:
  // On this machine.
  explicit WorkerProcess(const Bootstrap& bootstrap);
  // `secrets` are kept out of the launcher's environment.
  WorkerProcess(const Bootstrap& bootstrap, const Cluster& cluster, const Host& host,
                const std::vector<std::string>& secrets);

  // How it ended, or nothing if it is running.
  std::optional<std::string> poll() { return process_->poll(); }
  // What a remote one has last written to its standard error, on one line.
  std::string last_words() const;
  // Tells it to exit.
  void release() { lifeline_ = Descriptor(); }

 private:
  void start(process::Command command, const Bootstrap& bootstrap);

  Descriptor errors_;
  std::unique_ptr<process::Process> process_;
  Descriptor lifeline_;
};

}  // namespace convoy::launch
