#include "coordinator/run/job.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "common/environment.h"
#include "common/formats/field_layout.h"
#include "common/hash.h"
#include "coordinator/log/console.h"
#include "coordinator/run/job_key.h"
#include "coordinator/run/rehearsal/rehearse.h"
#include "coordinator/run/rehearsal/stage.h"
#include "coordinator/run/steps.h"
#include "coordinator/sandbox/sandbox.h"
#include "coordinator/script/secrets.h"
#include "coordinator/state/registry.h"
#include "coordinator/version.h"

namespace convoy::run {
namespace {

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

std::vector<std::string> secrets_of(const plan::JobPlan& plan) {
  std::vector secrets{environment("PGPASSWORD")};
  for (const auto& step : plan.steps) {
    secrets.insert(secrets.end(), step.secrets.begin(), step.secrets.end());
  }
  std::erase(secrets, "");
  return secrets;
}

std::string without_secret(const JobOptions& options, const std::string& argument,
                           std::string_view before, const std::vector<std::string>& secrets) {
  constexpr std::string_view stars = "********";
  for (const auto& text : options.script.variables) {
    if (!text.empty() && argument.ends_with(text)) {
      return replace_all(argument, text, script::mask_assignments(text, secrets));
    }
  }
  const auto names_secret = [](std::string_view word) {
    return word.starts_with("--") && script::names_secret(word.substr(0, word.find('=')));
  };
  if (names_secret(before) && before.find('=') == std::string_view::npos) return std::string(stars);
  if (names_secret(argument) && argument.find('=') != std::string::npos) {
    return argument.substr(0, argument.find('=') + 1).append(stars);
  }
  for (const auto& secret : secrets) {
    const bool follows_flag = argument.starts_with('-') && !argument.starts_with("--") &&
                              argument.ends_with('p' + secret);
    if (follows_flag || (argument == secret && before.starts_with('-') && before.ends_with('p'))) {
      return argument.substr(0, argument.size() - secret.size()).append(stars);
    }
  }
  return script::without_password(argument);
}

std::string command_without_secrets(const JobOptions& options,
                                    const std::vector<std::string>& secrets) {
  auto command = options.program;
  std::string_view before;
  for (const auto& argument : options.arguments) {
    command += " " + launch::shell_word(without_secret(options, argument,
                                                       std::exchange(before, argument), secrets));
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

std::vector<StepOutcome> blank_outcomes(const plan::JobPlan& plan) {
  std::vector<StepOutcome> steps;
  for (const auto& step : plan.steps) {
    auto& outcome = steps.emplace_back(StepOutcome{step.name});
    const auto* transfer = std::get_if<plan::Transfer>(&step.work);
    if (transfer == nullptr) continue;
    for (const auto& target : transfer->targets) {
      outcome.targets.push_back(
          {target.describe(), std::holds_alternative<plan::FileOutput>(target.output)});
    }
    outcome.reads_query = std::ranges::any_of(transfer->sources, [](const auto& source) {
      return !std::holds_alternative<plan::FileInput>(source.input);
    });
  }
  return steps;
}

void refuse_rows_on_standard_output(const plan::JobPlan& plan) {
  for (const auto& step : plan.steps) {
    const auto* transfer = std::get_if<plan::Transfer>(&step.work);
    if (transfer == nullptr) continue;
    for (const auto& target : transfer->targets) {
      const auto* file = std::get_if<plan::FileOutput>(&target.output);
      if (file != nullptr &&
          is_one_of(file->writer.path, {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"})) {
        throw usage_failure("the rows and the report cannot both go to standard output",
                            "name a file after --report");
      }
    }
  }
}

std::string give_up_command(const std::string& key, const std::string& folder) {
  const auto name = launch::shell_word(key);
  const auto option = folder.empty() ? "" : " -r " + launch::shell_word(folder);
  return log::console_style().has_teradata_name
             ? fmt::format("twbrmcp{} {}", option, name)
             : fmt::format("convoy job {} abandon{}", name, option);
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
        steering_(registration_.folder(), log_, options.lock_timeout) {}

  JobOutcome run() {
    const auto started = local_time();
    const Stopwatch clock;
    if (options_->is_brief) log_.be_brief();
    if (options_->is_rehearsal) log_.print_notices();
    log_.recite(fmt::format("Convoy Version {} 64-Bit", version()));
    log_.recite("Job log: " + log_path_);
    log_.inform(fmt::format("Job id is {}, running on {}", id_, host_name()));
    auto& code = outcome_.code;
    try {
      code = compile_and_run();
    } catch (const Failure& failure) {
      log_.say(outcome_.failure.emplace(failure));
      code = failure.code;
      if (code == ExitCode::Usage && !is_compiled_) log_.recite("Job script compilation failed.");
    } catch (const std::exception& error) {
      log_.say(outcome_.failure.emplace(error.what()));
    }
    outcome_.seconds = clock.seconds();
    log_.enter_step("");
    auto verdict = fmt::format("Job {} terminated (status {})", name_, static_cast<int>(code));
    if (code <= ExitCode::Warning) {
      verdict = fmt::format("Job {} {}{}", name_,
                            options_->is_rehearsal ? "is rehearsed" : "completed successfully",
                            code == ExitCode::Done ? "" : ", but with warning(s).");
    }
    log_.recite(verdict);
    log_.recite("Job start: " + started);
    log_.recite("Job end:   " + local_time());
    if (options_->is_rehearsal ||
        options_->sums_up >= (log::on_terminal() ? SumsUp::OnTerminal : SumsUp::Always)) {
      for (const auto& line : summary_of(outcome_)) log_.inform(line);
    }
    for (const auto& line : last_lines_) log_.say(line);
    steering_.end(verdict);
    return outcome_;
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
    log_.inform(
        fmt::format("Workers run on {} {}", hosts.size(), hosts.size() == 1 ? "host" : "hosts"));
  }

  void record_layout(const plan::JobPlan& plan, const std::string& first_id) {
    log_.record(std::string(first_id_log), "", first_id);
    for (const auto& step : plan.steps) {
      const auto* transfer = std::get_if<plan::Transfer>(&step.work);
      if (transfer == nullptr || transfer->sources.empty()) continue;
      const auto& reader = transfer->sources[0].reader;
      log_.record(std::string(charset_log), "",
                  is_made_of_lines(reader.format) ? reader.charset : std::string(binary_records));
      break;
    }
    for (const auto& [name, text] : options_->log_entries) log_.store(name, text);
  }

  ExitCode compile_and_run() {
    const ScriptInput script(options_->script, home_, options_->in_sandbox);
    auto plan = script.compile();
    is_compiled_ = true;
    if (!options_->has_standard_output) refuse_rows_on_standard_output(plan);
    const size_t first_step = find_first_step(plan, options_->first_step);
    const bool is_unnamed = options_->name.empty();
    if (!options_->identity.empty()) plan.steps.at(0).identity.insert(options_->identity);
    const auto own_key = is_unnamed ? unnamed_job_key(name_, script.source(), plan) : name_;
    auto key = is_unnamed ? find_stored_key(state::unnamed_runs(home_.checkpoints(), name_),
                                            own_key, script.source(), plan)
                          : name_;
    if (options_->is_rehearsal) {
      if (state::has_unfinished_run(home_.checkpoints(), key)) {
        log_.say(
            "note: this job has an unfinished run, which a real run would resume; a dry run starts "
            "afresh");
      }
      key = "rehearsal-" + to_hex(random_number());
    }
    state::JobStore store(home_.checkpoints(), key, home_.lock_patience());
    store.open(name_, id_);
    // A service manager starts a farm again and again. Unnamed jobs share their name.
    if (key == name_ && plan.has_active_scan()) {
      log::remove_old_logs(home_.logs(), name_, farm_logs);
    }
    store.state().script = mark_of(script.source());
    if (key != own_key) store.state().mended_key = own_key;
    plan = script.compile(store.state().first_job_id);
    outcome_.steps = blank_outcomes(plan);
    record_layout(plan, store.state().first_job_id);
    if (store.is_resumed()) {
      log_.say(
          fmt::format("Resuming the unfinished run that began as {}", store.state().first_job_id));
    }

    Database::Identity identity{key, store.state().run};
    if (options_->in_sandbox) {
      identity.sandbox = sandbox::Sandbox(home_).start();
      log_.recite("Every logon goes to the sandbox; look inside with: convoy sandbox psql");
    }
    Stage stage(identity.sandbox, steering_);
    if (options_->is_rehearsal) {
      identity.lend = [&](const plan::Access& access) -> pg::Connection& {
        return stage.open(access);
      };
    }
    Database database(std::move(identity), steering_, log_);
    auto cluster = options_->is_rehearsal ? launch::Cluster() : options_->cluster;
    cluster.has_local_files = plan.has_local_files();
    launch::WorkerPool workers(std::move(cluster), registration_.folder(), secrets_of(plan),
                               [&](const std::string& text) { log_.say(text); });
    metrics::Metrics metrics;
    if (const auto& address = options_->metrics_address) {
      metrics.serve(*address, [&] { return workers.workers_up(); });
    }
    if (!options_->is_rehearsal) reach_hosts(workers, plan);
    Context context{
        log_,
        store,
        steering_,
        database,
        workers,
        metrics,
        outcome_,
        options_->checkpoint_interval.value_or(plan.checkpoint_interval.value_or(Seconds(0))),
        {options_->max_restarts, options_->restart_pause},
        options_->latency,
        options_->deals_in_turn,
        options_->always_warns_of_rejects ? ExitCode::Warning : plan.reject_exit_code,
        give_up_command(key, options_->folders.checkpoints),
        secrets_of(plan),
        options_->expected_records};
    if (options_->is_rehearsal) {
      const std::shared_ptr<void> removes_scratch(nullptr, [&](auto) { store.remove(); });
      const auto code =
          rehearse_steps(context, stage, plan, {first_step, options_->goes_on_after_failure});
      last_lines_ = context.aftermath;
      return code;
    }
    const auto code = run_steps(context, plan, {first_step, options_->goes_on_after_failure});
    last_lines_ = context.aftermath;
    outcome_.is_resumable = store.is_saved();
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
  JobOutcome outcome_{.id = id_, .is_rehearsal = options_->is_rehearsal};
  bool is_compiled_ = false;
  std::vector<std::string> last_lines_;
};

}  // namespace

JobOutcome run_job(const JobOptions& options) { return Job(options).run(); }

}  // namespace convoy::run
