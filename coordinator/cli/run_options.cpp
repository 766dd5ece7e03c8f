#include "coordinator/cli/run_options.h"

#include "coordinator/cli/one_line.h"

namespace convoy::cli {

std::vector<Option> with_tpt_flags(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"checkpoint-interval,z", "SECONDS", "Commit this often; 0 commits at the end only"},
       {"restarts,R", "N", "The most automatic restarts in a step (5)"},
       {"restart-wait,w", "SECONDS", "The pause before each; by default it grows"},
       {"checkpoint-directory,r", "FOLDER", "Where unfinished jobs keep their state"},
       {"log-directory,L", "FOLDER", "Where logs go"},
       {"dry-run", nullptr,
        "Take every row through the tables, list the rejects, and change nothing"}});
  return with_job_options(std::move(options));
}

run::JobOptions job_by_tpt_flags(const Options& options) {
  auto job = job_by(options);
  job.folders = {options.text("checkpoint-directory"), options.text("log-directory")};
  job.max_restarts = static_cast<uint32_t>(options.number("restarts", 1'000'000).value_or(5));
  if (const auto seconds = options.number("checkpoint-interval", 86400)) {
    job.checkpoint_interval = Seconds(*seconds);
  }
  if (const auto seconds = options.number("restart-wait", 86400)) {
    job.restart_pause = Seconds(*seconds);
  }
  return job;
}

std::vector<Option> with_script_options(std::vector<Option> options, Takes scripts) {
  options.insert(options.begin(),
                 {{"file,f", "SCRIPT", "The job script", scripts},
                  {"variable-file,v", "FILE", "A file of job variables", Takes::Several},
                  {"variables,u", "\"a='x', n=2\"", "Job variables, which override all others",
                   Takes::Variables},
                  {"encoding,e", "NAME", "The script's encoding, such as UTF16"}});
  return options;
}

run::ScriptOptions script_of(const Options& options) {
  return {.path = options.text("file"),
          .charset = charset_of(options),
          .variable_files = options.all("variable-file"),
          .variables = options.all("variables")};
}

run::JobOptions job_by_run_options(const Options& options) {
  const auto& operands = options.operands(0, options.has("job") ? 0 : 1);
  auto job = job_by_tpt_flags(options);
  job.script = script_of(options);
  job.name = operands.empty() ? options.text("job") : operands[0];
  check_job_name(job.name);
  job.first_step = options.text("step");
  job.is_round_robin = options.has("round-robin");
  job.goes_on_after_failure = options.has("keep-going");
  job.shows_private_logs = options.has("private-logs");
  if (options.has("metrics")) job.metrics_address = options.text("metrics");
  if (const auto seconds = options.number("latency", 86400)) job.latency = Seconds(*seconds);
  return job;
}

}  // namespace convoy::cli
