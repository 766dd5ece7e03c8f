// convoy run, also called tbuild.
#include <fmt/core.h>

#include "coordinator/cli/job_options.h"
#include "coordinator/cli/library_run.h"
#include "coordinator/cli/run_options.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

ExitCode run_command(const Invocation& invocation) {
  if (is_for_library(invocation)) return run_for_library(invocation);
  const auto options = Options::parse(invocation);
  if (options && options->has("version")) fmt::print("Convoy Version {}\n", version());
  if (!options || options->has("version")) return ExitCode::Done;
  if (!options->has("file")) throw options->misuse("name the job script with -f");
  const auto job = job_by_run_options(*options);
  return with_report(*options, [&] { return run::run_job(job); });
}

}  // namespace

Tool run_tool() {
  return {
      "run",
      "tbuild",
      "Run a job script, or resume it",
      "-f SCRIPT [OPTION]... [JOB_NAME]",
      "Runs a Teradata Parallel Transporter script against PostgreSQL. If an earlier run of the "
      "job "
      "is unfinished, it goes on from where that one stopped.",
      with_tpt_flags(with_script_options({
          {"job,j", "NAME", "The job's name; the same as the argument"},
          {"step,s", "STEP", "The first step to run, by name or number"},
          {"keep-going,n", nullptr, "Go on after a failed step"},
          {"latency,l", "SECONDS",
           "The longest that a row from a pipe waits for others (Stream: 1)"},
          {"round-robin,C", nullptr, "Fill the files of a writer's instances evenly"},
          {"private-logs,o", nullptr, "Print the private logs too"},
          {"metrics", "[HOST:]PORT", "Serve Prometheus metrics, on loopback unless HOST is given"},
          {"version,V", nullptr, "Print the version"},
          {"shared-memory,h", "SIZE", "Accepted, and has no effect"},
          {"debug,d", nullptr, "Accepted, and has no effect"},
          {"keep-script,S", nullptr, "Accepted, and has no effect"},
      })),
      {{"Run a job, committing every minute", "tbuild -f load.tpt -v jobvars.txt -z 60 nightly"},
       {"Try it on a private PostgreSQL", "tbuild -f load.tpt -v jobvars.txt --sandbox"},
       {"Make a dry run on the real one", "tbuild -f load.tpt -v jobvars.txt --dry-run"}},
      run_command};
}

}  // namespace convoy::cli
