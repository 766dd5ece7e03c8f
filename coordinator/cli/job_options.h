#pragma once

// What every command that runs a job has in common: load, export, run, tdload and the utilities.

#include <functional>

#include "coordinator/cli/options.h"
#include "coordinator/run/job.h"

namespace convoy::cli {

constexpr Option sandbox_option{"sandbox", nullptr,
                                "Use a private PostgreSQL, which is started if need be"};

// `options`, and the shared ones. A new shared option goes into this list and into `job_by`.
std::vector<Option> with_job_options(std::vector<Option> options);
// Nothing for a command that lacks the option.
std::optional<Seconds> lock_timeout_of(const Options& options);
// A job with what the shared options say, and no script yet. Throws Failure.
run::JobOptions job_by(const Options& options);

// Runs `work` with the console that the options ask for. Writes what it did to the file of
// --report, also if it throws. Returns the exit code of the process, which --reject-exit-code may
// have made another than the outcome's. `on_outcome` gets what `work` returns when the report does,
// which is before the finished run is forgotten.
ExitCode with_report(const Options& options, const std::function<run::JobOutcome()>& work,
                     const std::function<void(const run::JobOutcome&)>& on_outcome = {});

}  // namespace convoy::cli
