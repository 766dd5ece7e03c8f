#include "coordinator/run/script_input.h"

#include "coordinator/plan/compile.h"
#include "coordinator/run/prediction.h"
#include "coordinator/script/build.h"
#include "coordinator/script/parser.h"

namespace convoy::run {

using Kind = script::Source::Kind;

void ScriptOptions::set_job(std::string command, script::Job built) {
  generated = std::make_shared<const script::Source>(script::Source{std::move(command)});
  job = std::make_shared<const script::Job>(std::move(built));
}

ScriptInput::ScriptInput(const ScriptOptions& options, const state::Home& home, bool ignores_logons)
    : source_(options.generated ? options.generated
                                : script::read_source(options.path, Kind::Script, options.charset)),
      job_(options.job),
      program_(options.program),
      environment_{.charset = options.charset, .template_folders = home.template_folders()},
      logons_{home.wallet(), ignores_logons} {
  auto& variables = environment_.variables;
  if (options.reads_global_variables && !home.global_variable_file().empty()) {
    variables.read(script::read_source(home.global_variable_file(), Kind::Variables));
  }
  for (const auto& path : options.variable_files) {
    variables.read(script::read_source(path, Kind::Variables));
  }
  for (const auto& [name, value] : options.values) variables.set(name, value);
  for (const auto& text : options.variables) {
    variables.read(
        std::make_shared<const script::Source>(script::Source{"-u", text, Kind::Variables, true}));
  }
  for (const auto& source : options.own_variables) variables.read(source);
}

plan::JobPlan ScriptInput::compile(const script::Job& job, const std::string& job_id) const {
  auto environment = environment_;
  environment.job_id = job_id;
  return plan::compile(script::with_variables(job, environment), environment, logons_);
}

plan::JobPlan ScriptInput::compile(const program::RunStep& step, const std::string& job_id) const {
  auto plan = compile(*step.job, job_id);
  if (auto* ddl = std::get_if<plan::Ddl>(&plan.steps.at(0).work)) {
    ddl->goes_on_after_error = step.goes_on_after_sql_error;
  }
  return plan;
}

plan::JobPlan ScriptInput::compile_all(
    const std::function<void(const Failure&)>& on_failure) const {
  auto environment = environment_;
  environment.job_id = "job-0";
  return plan::compile(script::parse_job(source_, environment), environment, logons_, on_failure);
}

std::unique_ptr<program::Program> ScriptInput::read_program(const JobState& run) const {
  return program_ ? program_(run.began > 0 ? run.began : std::time(nullptr)) : nullptr;
}

plan::JobPlan ScriptInput::compile(const JobState& run) const {
  const auto& job_id = run.first_job_id;
  if (job_) return compile(*job_, job_id);
  if (const auto program = read_program(run)) {
    plan::JobPlan whole;
    for (const auto& step : predict_steps(*program, run)) {
      auto part = compile(step, job_id);
      whole.steps.push_back(std::move(part.steps[0]));
      whole.reject_exit_code = part.reject_exit_code;
      if (part.checkpoint_interval) whole.checkpoint_interval = part.checkpoint_interval;
    }
    return whole;
  }
  auto environment = environment_;
  environment.job_id = job_id;
  return plan::compile(script::parse_job(source_, environment), environment, logons_);
}

}  // namespace convoy::run
