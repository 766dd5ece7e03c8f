#pragma once

#include "coordinator/schedule/link.h"
#include "coordinator/schedule/scheduler.h"
#include "tests/simulation/worker.h"

namespace convoy::simulation {

// What outlives a coordinator.
struct Job {
  schedule::Settings settings;
  bool may_have_committed = false;
  bool was_checkpointed = false;  // By a command.
  FilesFinished finished_files;
  std::optional<schedule::Finish> finish;
  std::function<void()> run_again;
};

// The real scheduler and the real links, in a loop like the coordinator's own. It may be killed
// between any two of its actions.
class Coordinator : public std::enable_shared_from_this<Coordinator> {
 public:
  Coordinator(World& world, Job& job) : world_(&world), job_(&job), scheduler_(job.settings) {}

  void tick();

 private:
  struct Child {
    std::shared_ptr<Worker> process;
    schedule::Link link;
    uint64_t serial;
    bool is_up = false;
  };

  schedule::HostId host_of(schedule::WorkerId id) const {
    return id % static_cast<uint32_t>(job_->settings.hosts.size());
  }
  void feed(schedule::Event event);
  void carry_out(schedule::Action& action);
  void launch(schedule::WorkerId id);
  void prepare(const schedule::Prepare& action);
  void send(schedule::Send order);
  void receive(schedule::WorkerId id, uint64_t serial, const Report& report);
  void lose(schedule::WorkerId id);
  void watch_workers();
  void disturb();
  void finish(const schedule::Finish& finish);
  void exit();

  World* world_;
  Job* job_;
  schedule::Scheduler scheduler_;
  std::map<schedule::WorkerId, Child> children_;
  std::optional<FilesFinished> finished_files_;  // Not yet stored.
  std::vector<uint32_t> passed_over_;            // Inputs, kept with the next Store.
  uint64_t attempt_lock_ = 0;
  uint64_t ticks_ = 0;
  bool has_exited_ = false;
  bool pause_asked_ = false;
  bool is_paused_ = false;  // As the user has been told.
};

}  // namespace convoy::simulation
