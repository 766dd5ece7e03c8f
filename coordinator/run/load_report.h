#pragma once

#include <map>

#include "coordinator/run/context.h"

namespace convoy::run {

// The console lines and system logs of a data step. Wrappers parse both, so the wording and the
// positions of words are TPT's.
class LoadReport {
 public:
  LoadReport(Context& context, const plan::Load& load);

  void say(const std::string& text) const { context_->say(load_->speaker, text); }
  void announce(const schedule::Announce& announcement, const Counts& committed);
  void written(schedule::WorkerId worker, const Counts& counts);
  // For twbcmd's JOB STATUS.
  std::string status(std::string_view doing, const Counts& total, const Counts& committed) const;
  void enter_application();
  void samples(const schedule::Finish& finish) const;
  void totals(const Counts& counts, size_t files, const OwnTables& tables);
  void failure(const Failure& failure) const;

 private:
  struct Instance {
    int64_t splits = 0;
    int64_t rows = 0;
    double cpu_seconds_before = 0;
  };

  void record_status(std::string_view method, const std::string& instance, double cpu_seconds,
                     const Instance& work) const;
  void record_event(int code, std::string_view name, const std::string& value,
                    uint32_t instance = 1) const;

  Context* context_;
  const plan::Load* load_;
  std::string started_;
  std::set<std::string> announced_files_;
  std::map<schedule::WorkerId, Instance> instances_;
  bool is_applying_ = false;
};

// Also for a step that an earlier run has finished.
void say_totals(const Context& context, const plan::Load& load, const Counts& counts, size_t files);

}  // namespace convoy::run
