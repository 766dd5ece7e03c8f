#pragma once

#include "common/messages/state.h"
#include "coordinator/plan/access.h"
#include "coordinator/program/program.h"
#include "coordinator/script/token_stream.h"
#include "coordinator/state/home.h"

namespace convoy::run {

// Where a job's script and its variables come from.
struct ScriptOptions {
  std::string path;
  std::string charset;  // iconv's name.
  std::vector<std::string> variable_files;
  std::vector<std::string> variables;  // As given to -u.
  // In place of `path`, from a command that writes its own script.
  script::SourcePtr generated;
  // From a front end that builds the job. `generated` is then the text that it was built from.
  std::shared_ptr<const script::Job> job;
  // Or from one whose later steps depend on what the earlier ones do. It is given the time at which
  // the run began, and reads its script afresh at each call.
  std::function<std::unique_ptr<program::Program>(std::time_t began)> program;
  std::vector<script::SourcePtr> own_variables;  // These override the others.
  bool reads_global_variables = true;
};

// A script and its variables, read once since either may be a pipe. Calls throw Failure.
class ScriptInput {
 public:
  // With `ignores_logons`, those of the script are not even read.
  ScriptInput(const ScriptOptions& options, const state::Home& home, bool ignores_logons);

  // With a job id that is the same each time, since table names may be made from it.
  plan::JobPlan compile() const { return compile(JobState{.first_job_id = "job-0"}); }
  // For a program, the steps that `run` has done, and those that follow if all goes well.
  plan::JobPlan compile(const JobState& run) const;
  // A job script, less the steps that fail, which go to `on_failure`.
  plan::JobPlan compile_all(const std::function<void(const Failure&)>& on_failure) const;
  // Null unless the options have one.
  std::unique_ptr<program::Program> read_program(const JobState& run) const;
  // Another job that its front end has built, with the same variables.
  plan::JobPlan compile(const script::Job& job, const std::string& job_id) const;
  plan::JobPlan compile(const program::RunStep& step, const std::string& job_id) const;
  const script::Source& source() const { return *source_; }

 private:
  script::SourcePtr source_;
  std::shared_ptr<const script::Job> job_;
  decltype(ScriptOptions::program) program_;
  script::Environment environment_;
  plan::LogonContext logons_;
};

}  // namespace convoy::run
