#pragma once

#include <map>
#include <set>
#include "coordinator/run/context/context.h"

namespace convoy::run {

// The console lines, system logs and notifications of a data step while it runs. Wrappers parse the
// first two, so the wording and the positions of words are TPT's.
class StepReport {
 public:
  StepReport(Context& context, const plan::Transfer& transfer);

  // For each operator that has sessions.
  void log_sessions(const std::string& text) const;
  void enter_acquisition() const;
  void enter_application();
  void end_pass() { announced_files_.clear(); }
  void announce(const schedule::Announce& announcement, const schedule::Progress& committed);
  void written(schedule::WorkerId worker, const Written& written);
  // For twbcmd's JOB STATUS.
  std::string status(std::string_view doing, const schedule::Progress& total,
                     const schedule::Progress& committed) const;
  void samples(const schedule::Finish& finish) const;
  void end(const StepResult& result);
  void failure(const Failure& failure) const;

 private:
  struct Instance {
    int64_t splits = 0;
    int64_t rows = 0;
    double cpu_seconds_before = 0;
  };

  const plan::Logger& first() const { return transfer_->targets[0].logger; }
  void checkpoint(const schedule::Progress& committed);
  void record_status(std::string_view method, const std::string& instance, double cpu_seconds,
                     const Instance& work) const;
  void record_event(const plan::Logger& logger, int code, std::string_view name,
                    const std::string& value, uint32_t instance = 1) const;
  void record_totals(const plan::Target& target, const Counts& counts) const;

  Context* context_;
  const plan::Transfer* transfer_;
  std::string started_;
  std::set<uint64_t> announced_files_;  // Hashes of their paths.
  std::map<schedule::WorkerId, Instance> instances_;
  std::optional<Milliseconds> last_checkpoint_;
  bool is_applying_ = false;
};

}  // namespace convoy::run
