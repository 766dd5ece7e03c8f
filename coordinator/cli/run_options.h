#pragma once

#include "coordinator/cli/options.h"
#include "coordinator/run/job.h"

namespace convoy::cli {

// `options`, and those that tbuild and tdload share, with those of every job.
std::vector<Option> with_tpt_flags(std::vector<Option> options);
// From those. Throws Failure.
run::JobOptions job_by_tpt_flags(const Options& options);

// `options`, and those that name a script's variables and its encoding.
std::vector<Option> with_script_options(std::vector<Option> options, Takes scripts = Takes::One);
// From those and -f.
run::ScriptOptions script_of(const Options& options);

// From all the options of tbuild. Throws Failure.
run::JobOptions job_by_run_options(const Options& options);

}  // namespace convoy::cli
