// convoy run, also called tbuild.
#include <fmt/core.h>

#include "coordinator/cli/cluster_options.h"
#include "coordinator/plan/layout/character_set.h"
#include "coordinator/run/job.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

const std::vector<Option> run_options = {
    {"file,f", "SCRIPT", "The job script"},
    {"variable-file,v", "FILE", "A file of job variables"},
    {"variables,u", "\"a='x', n=2\"", "Job variables, which override all others"},
    {"job,j", "NAME", "The job's name; the same as the argument"},
    {"checkpoint-interval,z", "SECONDS", "Commit this often; 0 commits at the end only"},
    {"restarts,R", "N", "The most automatic restarts in a step (5)"},
    {"restart-wait,w", "SECONDS", "The pause before each; by default it grows"},
    {"step,s", "STEP", "The first step to run, by name or number"},
    {"keep-going,n", nullptr, "Go on after a failed step"},
    {"checkpoint-directory,r", "FOLDER", "Where unfinished jobs keep their state"},
    {"log-directory,L", "FOLDER", "Where logs go"},
    {"encoding,e", "NAME", "The script's encoding, such as UTF16"},
    {"latency,l", "SECONDS", "The longest that Stream keeps a row from a pipe waiting (1)"},
    {"round-robin,C", nullptr, "Fill the files of a writer's instances evenly"},
    {"private-logs,o", nullptr, "Print the private logs too"},
    {"sandbox", nullptr, "Send every logon to a private PostgreSQL"},
    {"metrics", "[HOST:]PORT", "Serve Prometheus metrics, on loopback unless HOST is given"},
    {"version,V", nullptr, "Print the version"},
    {"shared-memory,h", "SIZE", "Accepted, and has no effect"},
    {"debug,d", nullptr, "Accepted, and has no effect"},
    {"keep-script,S", nullptr, "Accepted, and has no effect"},
};

}  // namespace

ExitCode run_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation, "-f SCRIPT [OPTION]... [JOB_NAME]",
                                      with_cluster_options(run_options));
  if (options && options->has("version")) fmt::print("Convoy Version {}\n", version());
  if (!options || options->has("version")) return ExitCode::Done;
  if (!options->has("file")) throw options->misuse("name the job script with -f");
  const auto& operands = options->operands(0, options->has("job") ? 0 : 1);
  run::JobOptions job{
      .script = options->text("file"),
      .variable_files = options->all("variable-file"),
      .variables = options->all("variables"),
      .name = operands.empty() ? options->text("job") : operands[0],
      .folders = {options->text("checkpoint-directory"), options->text("log-directory")},
      .max_restarts = static_cast<uint32_t>(options->number("restarts", 1'000'000).value_or(5)),
      .first_step = options->text("step"),
      .deals_in_turn = options->has("round-robin"),
      .goes_on_after_failure = options->has("keep-going"),
      .shows_private_logs = options->has("private-logs"),
      .in_sandbox = options->has("sandbox"),
      .cluster = cluster_of(*options)};
  if (options->has("metrics")) job.metrics_address = options->text("metrics");
  check_job_name(job.name);
  if (const auto seconds = options->number("checkpoint-interval", 86400)) {
    job.checkpoint_interval = Seconds(*seconds);
  }
  if (const auto seconds = options->number("restart-wait", 86400)) {
    job.restart_pause = Seconds(*seconds);
  }
  if (const auto seconds = options->number("latency", 86400)) job.latency = Seconds(*seconds);
  try {
    if (options->has("encoding")) job.script_charset = plan::iconv_name(options->text("encoding"));
  } catch (const Failure&) {
    throw options->misuse("-e takes UTF8, UTF16, UTF16LE, UTF16BE or a name that iconv -l lists");
  }
  job.program = invocation.command;
  job.arguments = invocation.arguments;
  return run::run_job(job);
}

}  // namespace convoy::cli
