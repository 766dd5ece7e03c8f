#include "coordinator/cli/job_options.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "common/formats/output_names.h"
#include "coordinator/cli/cluster_options.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/log/console.h"

namespace convoy::cli {
namespace {

constexpr Seconds longest_lock_timeout = std::chrono::days(7);

bool reports_to_standard_output(const Options& options) { return options.text("report") == "-"; }

std::optional<ExitCode> reject_exit_code(const Options& options) {
  const auto number = options.number("reject-exit-code", 255);
  if (!number) return std::nullopt;
  const auto code = static_cast<ExitCode>(*number);
  // A caller that saw one of these would run the job again, and load its rows twice.
  if (code == ExitCode::Usage || code == ExitCode::Failed) {
    throw options.misuse("--reject-exit-code cannot be 8 or 12, which say that a job is not done");
  }
  return code;
}

// It must not take the place of a script or of data, which variables may name too.
void check_report_path(const Options& options) {
  const auto path = options.text("report");
  std::error_code missing;
  if (is_stream(path) || !std::filesystem::is_regular_file(path, missing)) return;
  const auto mentions =
      std::ranges::count_if(options.invocation().arguments, [&](const std::string& word) {
        return std::filesystem::equivalent(
            word.starts_with('-') ? word.substr(word.find('=') + 1) : word, path, missing);
      });
  std::string start(12, '\0');
  start.resize(File(path, O_RDONLY).read(start.data(), start.size()));
  if (mentions > 1 || (!start.empty() && start != "{\n  \"format\"" && !path.ends_with(".json"))) {
    throw usage_failure(printable(path) + " is no earlier report, and --report would overwrite it",
                        "name another file");
  }
}

// Where --report goes, if anywhere. It is opened before the job, so that a wrong path stops the job
// and a stale report is never taken for its own.
class Report {
 public:
  explicit Report(const Options& options) {
    if (reports_to_standard_output(options)) {
      output_.emplace(log::take_standard_output());
    } else if (options.has("report")) {
      check_report_path(options);
      const auto path = options.text("report");
      try {
        file_.emplace(path, O_WRONLY | O_CREAT | (is_stream(path) ? O_APPEND : O_TRUNC), 0666);
      } catch (const Failure& failure) {
        throw usage_failure(failure.what(), {}, failure.kind);
      }
    }
    if (!file_ && !output_) return;
    if_stopped_.emplace(file_ ? file_->fd() : output_->get(),
                        run::report_of({.code = ExitCode::Failed,
                                        .is_dry_run = options.has("dry-run"),
                                        .failure = Failure("the job was told to stop")}));
  }

  // Trouble here does not change the exit code: a caller that saw a failure would run the job
  // again.
  void write(const run::JobOutcome& outcome) {
    if_stopped_.reset();
    try {
      if (file_) file_->write(run::report_of(outcome));
      if (output_) log::write_output(*output_, run::report_of(outcome));
    } catch (const Failure& failure) {
      log::warn(fmt::format("note: the report is incomplete: {}", failure.what()));
    }
  }

 private:
  std::optional<File> file_;
  std::optional<Descriptor> output_;
  std::optional<launch::LastWords> if_stopped_;
};

}  // namespace

std::vector<Option> with_job_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"report", "FILE", "Write the outcome and its counts there, as JSON; - is standard output"},
       {"quiet", nullptr, "Print only errors, warnings and notices"},
       {"reject-exit-code", "N", "The exit code of a job that is done but has rejected rows"},
       {"lock-timeout", "SECONDS", "Fail after waiting this long for another client's lock"},
       {"work-schema", "SCHEMA",
        "Where Convoy's ledgers and error tables go; by default beside the target"},
       {"accept-missing-rows", nullptr,
        "Resume though rows that the job has committed have been deleted or changed"},
       sandbox_option});
  return with_cluster_options(std::move(options));
}

std::optional<Seconds> lock_timeout_of(const Options& options) {
  const auto seconds = options.number("lock-timeout", longest_lock_timeout.count());
  // PostgreSQL takes 0 for no limit, and a user may well mean no wait.
  if (seconds == 0) {
    throw options.misuse("--lock-timeout takes 1 or more; leave it out for no limit");
  }
  return seconds ? std::optional(Seconds(*seconds)) : std::nullopt;
}

run::JobOptions job_by(const Options& options) {
  run::JobOptions job;
  job.in_sandbox = options.has("sandbox");
  job.cluster = cluster_of(options);
  job.program = options.invocation().command;
  job.arguments = options.invocation().arguments;
  job.lock_timeout = lock_timeout_of(options);
  job.is_dry_run = options.has("dry-run");
  job.always_warns_of_rejects = options.has("reject-exit-code");
  job.work_schema = options.text("work-schema");
  job.accepts_missing_rows = options.has("accept-missing-rows");
  job.has_standard_output = !reports_to_standard_output(options);
  return job;
}

ExitCode with_report(const Options& options, const std::function<run::JobOutcome()>& work,
                     const std::function<void(const run::JobOutcome&)>& on_outcome) {
  log::console_style().is_quiet = options.has("quiet");
  launch::exit_on_stop_signals();
  Report report(options);
  run::JobOutcome outcome;
  try {
    const auto code_for_rejects = reject_exit_code(options);
    if (options.has("print-script") && reports_to_standard_output(options)) {
      throw options.misuse("the script and the report cannot both go to standard output");
    }
    outcome = work();
    if (outcome.code == ExitCode::Warning && !outcome.chosen_exit_code) {
      outcome.chosen_exit_code = code_for_rejects;
    }
  } catch (const Failure& failure) {
    report.write({.code = failure.code, .is_dry_run = options.has("dry-run"), .failure = failure});
    throw;
  }
  report.write(outcome);
  if (on_outcome) on_outcome(outcome);
  return !outcome.forget_run || outcome.forget_run() ? outcome.exit_code() : ExitCode::Failed;
}

}  // namespace convoy::cli
