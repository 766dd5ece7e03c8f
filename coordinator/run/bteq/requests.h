#pragma once

#include "coordinator/run/bteq/bteq.h"
#include "coordinator/run/bteq/console.h"
#include "coordinator/run/bteq/export_file.h"

namespace convoy::run {

// Runs BTEQ's requests: repeats them, gives them records, sends their answers on, and turns their
// errors into status values. The arguments must outlive it.
class Requests {
 public:
  // `before_each` is called before every round of a request, and may throw.
  Requests(const BteqOptions& options, program::SessionOptions& settings, JobOutcome& outcome,
           std::function<void()> before_each)
      : options_(&options),
        settings_(&settings),
        console_(settings),
        outcome_(&outcome),
        before_each_(std::move(before_each)) {}

  // Throws sql::Error for what Convoy cannot compile, and Failure if the script cannot safely go
  // on.
  void run(const program::Request& request, Session& session, program::Status& status);
  void export_to(const program::Export& output);
  void publish_export();

  void note_failure(const pg::Error& error, size_t statement_number, const std::string& place,
                    program::Status& status);
  void raise(int64_t severity, program::Status& status);
  bool is_past_max_error() const { return is_past_max_error_; }

 private:
  struct Round;

  bool attempt(const Round& round, const std::function<void()>& work, bool is_repeatable = true);
  bool run_round(const Round& round, sql::Span tokens, bool tells_activity);
  void import_by_record(const Round& round, sql::Span tokens);
  void fail_import(const Failure& cause, program::Status& status);
  void note_import(const JobOutcome& import, program::Status& status);
  void raise_level(int64_t severity, program::Status& status);
  bool stops_at(int64_t severity) const {
    return settings_->max_error && severity > *settings_->max_error;
  }

  const BteqOptions* options_;
  program::SessionOptions* settings_;
  BteqConsole console_;
  JobOutcome* outcome_;
  std::function<void()> before_each_;
  std::optional<ExportFile> export_;
  std::optional<uint64_t> export_limit_;
  bool is_past_max_error_ = false;
};

}  // namespace convoy::run
