#include "coordinator/run/job.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "common/environment.h"
#include "coordinator/plan/compile.h"
#include "coordinator/run/job_key.h"
#include "coordinator/run/steps.h"
#include "coordinator/sandbox/sandbox.h"
#include "coordinator/script/parser.h"
#include "coordinator/script/secrets.h"
#include "coordinator/state/registry.h"
#include "coordinator/version.h"

namespace convoy::run {
namespace {

using SourceKind = script::Source::Kind;

constexpr size_t farm_logs = 30;

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  return std::string(trim(::ctime_r(&now, text.data())));
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The script and its variables, read once since either may be a pipe.
class Script {
 public:
  Script(const JobOptions& options, const state::Home& home)
      : source_(script::read_source(options.script, SourceKind::Script, options.script_charset)),
        environment_{.charset = options.script_charset,
                     .template_folders = home.template_folders()},
        logons_{home.wallet(), options.in_sandbox} {
    auto& variables = environment_.variables;
    if (!home.global_variable_file().empty()) {
      variables.read(script::read_source(home.global_variable_file(), SourceKind::Variables));
    }
    for (const auto& path : options.variable_files) {
      variables.read(script::read_source(path, SourceKind::Variables));
    }
    for (const auto& text : options.variables) {
      variables.read(std::make_shared<const script::Source>(
          script::Source{"-u", text, SourceKind::Variables}));
    }
  }

  plan::JobPlan compile(const std::string& job_id) const {
    auto environment = environment_;
    environment.job_id = job_id;
    return plan::compile(script::parse_job(source_, environment), environment, logons_);
  }

  const script::Source& source() const { return *source_; }

 private:
  script::SourcePtr source_;
  script::Environment environment_;
  plan::LogonContext logons_;
};

std::string shell_word(const std::string& text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("_-./:=@%+,").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  if (text.find_first_of("\"$`\\!") == std::string::npos) return '"' + text + '"';
  return launch::single_quoted(text);
}

std::vector<std::string> secrets_of(const plan::JobPlan& plan) {
  std::vector secrets{environment("PGPASSWORD")};
  for (const auto& step : plan.steps) {
    secrets.insert(secrets.end(), step.secrets.begin(), step.secrets.end());
  }
  std::erase(secrets, "");
  return secrets;
}

std::string command_without_secrets(const JobOptions& options,
                                    const std::vector<std::string>& secrets) {
  auto command = options.program;
  for (auto argument : options.arguments) {
    for (const auto& text : options.variables) {
      if (!text.empty() && argument.ends_with(text)) {
        argument = replace_all(argument, text, script::mask_assignments(text, secrets));
      }
    }
    command += " " + shell_word(argument);
  }
  return command;
}

size_t find_first_step(const plan::JobPlan& plan, const std::string& wanted) {
  if (wanted.empty()) return 0;
  std::vector<std::string> names;
  for (const auto& step : plan.steps) names.push_back(step.name);
  if (const auto index = catalog::match_name(wanted, names)) return *index;
  const auto number = static_cast<size_t>(parse_integer(wanted).value_or(0));
  if (number < 1 || number > names.size()) {
    throw usage_failure("-s: the job has no step " + wanted, "its steps are " + join(names));
  }
  return number - 1;
}

class Job {
 public:
  explicit Job(const JobOptions& options)
      : options_(&options),
        home_(options.folders),
        name_(options.name.empty() ? state::login_name() : options.name),
        id_(home_.next_job_id(name_)),
        log_path_(home_.logs() + "/" + id_ + ".out"),
        log_(log_path_, id_, options.shows_private_logs),
        registration_(home_, id_),
        steering_(registration_.folder()) {}

  ExitCode run() {
    const auto started = local_time();
    log_.say(fmt::format("Convoy Version {} 64-Bit", version()));
    log_.say("Job log: " + log_path_);
    log_.say(fmt::format("Job id is {}, running on {}", id_, host_name()));
    auto code = ExitCode::Failed;
    try {
      code = compile_and_run();
    } catch (const Failure& failure) {
      log_.say(failure);
      code = failure.code;
      if (code == ExitCode::Usage && !is_compiled_) log_.say("Job script compilation failed.");
    } catch (const std::exception& error) {
      log_.say(Failure(error.what()));
    }
    log_.enter_step("");
    auto outcome = fmt::format("Job {} terminated (status {})", name_, static_cast<int>(code));
    if (code <= ExitCode::Warning) {
      outcome = fmt::format("Job {} completed successfully{}", name_,
                            code == ExitCode::Done ? "" : ", but with warning(s).");
    }
    log_.say(outcome);
    log_.say("Job start: " + started);
    log_.say("Job end:   " + local_time());
    for (const auto& line : last_lines_) log_.say(line);
    steering_.end(outcome);
    return code;
  }

 private:
  void reach_hosts(launch::WorkerPool& workers, const plan::JobPlan& plan) {
    const auto& hosts = options_->cluster.hosts;
    if (hosts.empty() || std::none_of(plan.steps.begin(), plan.steps.end(), [](const auto& step) {
          return std::holds_alternative<plan::Transfer>(step.work);
        })) {
      return;
    }
    try {
      workers.reach_hosts([&] { steering_.check(); });
    } catch (const Stopped&) {
      throw Failure("the job was told to stop");
    }
    log_.say(
        fmt::format("Workers run on {} {}", hosts.size(), hosts.size() == 1 ? "host" : "hosts"));
  }

  ExitCode compile_and_run() {
    const Script script(*options_, home_);
    // With a job id that is the same each time, since table names may be made from it.
    auto plan = script.compile("job-0");
    is_compiled_ = true;
    const size_t first_step = find_first_step(plan, options_->first_step);
    const bool is_unnamed = options_->name.empty();
    const auto own_key = is_unnamed ? unnamed_job_key(name_, script.source(), plan) : name_;
    const auto key = is_unnamed ? find_stored_key(state::unnamed_runs(home_.checkpoints(), name_),
                                                  own_key, script.source(), plan)
                                : name_;
    state::JobStore store(home_.checkpoints(), key, home_.lock_patience());
    store.open(name_, id_);
    // A service manager starts a farm again and again. Unnamed jobs share their name.
    if (!is_unnamed && plan.has_active_scan()) log::remove_old_logs(home_.logs(), name_, farm_logs);
    store.state().script = mark_of(script.source());
    if (key != own_key) store.state().mended_key = own_key;
    plan = script.compile(store.state().first_job_id);
    if (store.is_resumed()) {
      log_.say(
          fmt::format("Resuming the unfinished run that began as {}", store.state().first_job_id));
    }

    Database::Identity identity{key, store.state().run};
    if (options_->in_sandbox) {
      identity.sandbox = sandbox::Sandbox(home_).start();
      log_.say("Every logon goes to the sandbox; look inside with: convoy sandbox psql");
    }
    Database database(std::move(identity), steering_, log_);
    auto cluster = options_->cluster;
    cluster.has_local_files = plan.has_local_files();
    launch::WorkerPool workers(std::move(cluster), registration_.folder(), secrets_of(plan),
                               [&](const std::string& text) { log_.say(text); });
    metrics::Metrics metrics;
    if (const auto& address = options_->metrics_address) {
      metrics.serve(*address, [&] { return workers.workers_up(); });
    }
    reach_hosts(workers, plan);
    const auto& folder = options_->folders.checkpoints;
    Context context{
        log_,
        store,
        steering_,
        database,
        workers,
        metrics,
        options_->checkpoint_interval.value_or(plan.checkpoint_interval.value_or(Seconds(0))),
        {options_->max_restarts, options_->restart_pause},
        options_->latency,
        options_->deals_in_turn,
        plan.reject_exit_code,
        fmt::format("twbrmcp {}{}", folder.empty() ? "" : "-r " + shell_word(folder) + " ",
                    shell_word(key)),
        secrets_of(plan)};
    const auto code = run_steps(context, plan, {first_step, options_->goes_on_after_failure});
    last_lines_ = context.aftermath;
    if (store.is_saved()) {
      if (!context.needs_giving_up) {
        last_lines_.push_back("To resume the job:  " +
                              command_without_secrets(*options_, context.secrets));
      }
      last_lines_.push_back("To give it up:      " + context.give_up_command);
    } else if (!last_lines_.empty() && !context.needs_giving_up) {
      last_lines_.push_back("To run it again:    " +
                            command_without_secrets(*options_, context.secrets));
    }
    return code;
  }

  const JobOptions* options_;
  state::Home home_;
  std::string name_;
  std::string id_;
  std::string log_path_;
  log::JobLog log_;
  state::Registration registration_;
  Steering steering_;
  bool is_compiled_ = false;
  std::vector<std::string> last_lines_;
};

}  // namespace

ExitCode run_job(const JobOptions& options) { return Job(options).run(); }

}  // namespace convoy::run
