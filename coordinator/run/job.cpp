#include "coordinator/run/job.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "common/environment.h"
#include "common/formats/field_layout.h"
#include "common/hash.h"
#include "coordinator/journal/state_format.h"
#include "coordinator/log/console.h"
#include "coordinator/log/kept_rejects.h"
#include "coordinator/run/dry_run/dry_run.h"
#include "coordinator/run/dry_run/sessions.h"
#include "coordinator/run/ending.h"
#include "coordinator/run/job_key.h"
#include "coordinator/run/next_commands.h"
#include "coordinator/run/resume/takeover.h"
#include "coordinator/run/steps.h"
#include "coordinator/sandbox/sandbox.h"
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

std::optional<plan::Access> home_of(const plan::JobPlan& plan, size_t first_step) {
  for (size_t i = first_step; i < plan.steps.size(); ++i) {
    if (const auto* access = plan.steps[i].access()) return *access;
  }
  return std::nullopt;
}

class Job : public std::enable_shared_from_this<Job> {
 public:
  explicit Job(const JobOptions& options)
      : options_(&options),
        home_(options.folders),
        name_(options.name.empty() ? state::login_name() : options.name),
        id_(home_.next_job_id(name_)),
        log_path_(home_.logs() + "/" + id_ + ".out"),
        log_(log_path_, id_, options.shows_private_logs),
        registration_(home_, id_),
        control_(registration_.folder(), log_, options.lock_timeout) {}

  JobOutcome run() {
    const auto started = local_time();
    const Stopwatch clock;
    if (options_->is_brief) log_.be_brief();
    if (options_->is_dry_run) log_.print_notices();
    log_.detail(fmt::format("Convoy Version {} 64-Bit", version()));
    log_.detail("Job log: " + log_path_);
    log_.info(fmt::format("Job id is {}, running on {}", id_, host_name()));
    control_.observer = options_->observer;
    if (options_->observer != nullptr) options_->observer->started(id_);
    auto& code = outcome_.code;
    try {
      code = compile_and_run();
    } catch (const Failure& failure) {
      log_.notice(outcome_.failure.emplace(failure));
      code = failure.code;
      if (code == ExitCode::Usage && !is_compiled_) log_.detail("Job script compilation failed.");
    } catch (const std::exception& error) {
      log_.notice(outcome_.failure.emplace(error.what()));
    }
    outcome_.seconds = clock.seconds();
    log_.enter_step("");
    auto verdict = fmt::format("Job {} terminated (status {})", name_, static_cast<int>(code));
    if (code <= ExitCode::Warning) {
      verdict =
          fmt::format("Job {} {}{}", name_,
                      options_->is_dry_run ? "has ended its dry run" : "completed successfully",
                      code == ExitCode::Done ? "" : ", but with warning(s).");
    }
    log_.detail(verdict);
    log_.detail("Job start: " + started);
    log_.detail("Job end:   " + local_time());
    if (options_->is_dry_run ||
        options_->sums_up >= (log::on_terminal() ? SumsUp::OnTerminal : SumsUp::Always)) {
      for (const auto& line : summary_of(outcome_)) log_.info(line);
    }
    for (const auto& line : last_lines_) log_.notice(line);
    control_.end(verdict);
    // Its `forget_run` keeps the job alive, and so cannot stay in it.
    return std::exchange(outcome_, {});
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
      workers.reach_hosts([&] { control_.check(); });
    } catch (const Stopped&) {
      throw Failure("the job was told to stop");
    }
    log_.info(
        fmt::format("Workers run on {} {}", hosts.size(), hosts.size() == 1 ? "host" : "hosts"));
  }

  void record_layout(const plan::JobPlan& plan, const std::string& first_id) {
    log_.record(std::string(first_id_log), "", first_id);
    for (const auto& step : plan.steps) {
      const auto* transfer = std::get_if<plan::Transfer>(&step.work);
      if (transfer == nullptr || transfer->sources.empty()) continue;
      const auto& reader = transfer->sources[0].reader;
      log_.record(
          std::string(charset_log), "",
          keeps_bad_records_as_lines(reader.format) ? reader.charset : std::string(binary_records));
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
    if (!options_->identity.empty() && !plan.steps.empty()) {
      plan.steps[0].identity.insert(options_->identity);
    }
    auto& context = start(script, plan, first_step);
    const std::shared_ptr<void> stops_workers(nullptr, [&](auto) {
      context.pipes.clear();
      metrics_.reset();
      workers_.reset();
    });
    if (!options_->is_dry_run) {
      reach_hosts(workers_.value(), plan);
      open_journal(context, script, plan, first_step);
    }
    const auto& first_id = context.journal.state().first_job_id;
    plan = script.compile(context.journal.state());
    context.home = home_of(plan, first_step);
    context.secrets = secrets_of(plan);
    for (const auto& step : plan.steps) outcome_.steps.push_back(blank_outcome(step));
    outcome_.first_id = first_id;
    record_layout(plan, first_id);
    if (context.is_resumed) {
      log_.notice(fmt::format("Resuming the unfinished run that began as {}", first_id));
    }

    const StepChoice choice{first_step, options_->goes_on_after_failure};
    if (options_->is_dry_run) {
      const std::shared_ptr<void> removes_scratch(nullptr, [&](auto) { context.journal.forget(); });
      const auto code = dry_run_steps(context, sessions_.value(), plan, choice);
      last_lines_ = context.aftermath;
      return code;
    }
    try {
      return end(context, run_steps(context, script, plan, choice));
    } catch (const Stopped&) {
      log_.notice(outcome_.failure.emplace("the job was told to stop"));
      return end(context, {});
    }
  }

  // Takes the job's place in the checkpoint folder.
  journal::StateFile take_state_file(const ScriptInput& script, const plan::JobPlan& plan,
                                     const std::string& own_key) {
    const auto folder = home_.checkpoints();
    const auto key = options_->name.empty() ? find_stored_key(journal::unnamed_runs(folder, name_),
                                                              own_key, script.source(), plan)
                                            : name_;
    if (options_->is_dry_run) {
      if (journal::has_unfinished_run(folder, key)) {
        log_.notice(
            "note: this job has an unfinished run, which a real run would resume; a dry run starts "
            "afresh");
      }
      return journal::StateFile::take(folder, "dry-run-" + to_hex(random_number()), {});
    }
    if (!may_run_twice(plan)) return journal::StateFile::take(folder, key, home_.lock_patience());
    auto file = journal::StateFile::try_take(folder, key, home_.lock_patience());
    return file ? std::move(*file)
                : journal::StateFile::take(folder, key + '-' + to_hex(random_number()), {});
  }

  bool may_run_twice(const plan::JobPlan& plan) const {
    return options_->name.empty() && is_known_by_its_input(plan);
  }

  // Sets up all that the steps share, and logs on to nothing yet.
  Context& start(const ScriptInput& script, const plan::JobPlan& plan, size_t first_step) {
    const auto own_key =
        options_->name.empty() ? unnamed_job_key(name_, script.source(), plan) : name_;
    auto& file = state_file_.emplace(take_state_file(script, plan, own_key));
    const auto& key = file.key();
    const auto stored = file.read();
    if (!stored) file.remove();  // What a run has left that was killed before it had any state.
    auto& journal = journal_.emplace(stored.value_or(journal::new_state(key, name_, id_)), file);
    auto& state = journal.state();
    state.script = mark_of(script.source());
    if (stored && key != own_key) state.fixed_key = own_key;
    // A service manager starts a farm again and again. Unnamed jobs share their name.
    if (key == name_ && plan.has_active_scan()) {
      log::remove_old_logs(home_.logs(), name_, farm_logs);
    }

    Database::Identity identity{may_run_twice(plan) ? "" : key, state.run, state.owner};
    if (options_->in_sandbox) {
      identity.sandbox = sandbox::Sandbox(home_).start();
      log_.detail("Every logon goes to the sandbox; look inside with: convoy sandbox psql");
    }
    auto& sessions = sessions_.emplace(identity.sandbox, control_);
    if (options_->is_dry_run) {
      identity.lend = [&sessions](const plan::Access& access) -> pg::Connection& {
        return sessions.open(access);
      };
    }
    auto cluster = options_->is_dry_run ? launch::Cluster() : options_->cluster;
    cluster.has_local_files = plan.has_local_files();
    auto& workers = workers_.emplace(std::move(cluster), registration_.folder(), secrets_of(plan),
                                     [this](const std::string& text) { log_.notice(text); });
    auto& metrics = metrics_.emplace();
    if (const auto& address = options_->metrics_address) {
      metrics.serve(*address, [&workers] { return workers.workers_up(); });
    }
    context_.reset(new Context{
        .log = log_,
        .journal = journal,
        .state_file = file,
        .control = control_,
        .database = database_.emplace(std::move(identity), control_.waiting()),
        .workers = workers,
        .metrics = metrics,
        .outcome = outcome_,
        .checkpoint_interval =
            options_->checkpoint_interval.value_or(plan.checkpoint_interval.value_or(Seconds(0))),
        .restarts = {options_->max_restarts, options_->restart_pause},
        .latency = options_->latency,
        .is_round_robin = options_->is_round_robin,
        .reject_exit_code =
            options_->always_warns_of_rejects ? ExitCode::Warning : plan.reject_exit_code,
        .give_up_command = give_up_command(key, options_->folders.checkpoints),
        .secrets = secrets_of(plan),
        .expected_records = options_->expected_records,
        .seen_inputs = options_->seen_inputs,
        .work_schema = options_->work_schema,
        .accepts_missing_rows = options_->accepts_missing_rows,
        .rejects_path = home_.logs() + "/" + id_ + std::string(log::rejects_ending),
        .home = home_of(plan, first_step),
        .is_resumed = stored.has_value(),
        .before_step = [](const plan::Step&) {}});
    return *context_;
  }

  // A logon that fails here is reported as the first step's, if that would have made it. Otherwise
  // an earlier step may be what makes the database reachable, and it is tried again when needed.
  void open_journal(Context& context, const ScriptInput& script, const plan::JobPlan& plan,
                    size_t first_step) {
    if (!context.home) return;
    const auto find = [this, &context, &script, plan](bool may_change_run) {
      find_run(
          context, storage_.emplace(context), plan,
          [&](const JobState& run) { return script.compile(run); }, may_change_run);
    };
    try {
      find(true);
    } catch (const Stopped&) {
      throw Failure("the job was told to stop");
    } catch (const pg::Error& error) {
      // The database may know better than this machine what has been done.
      if (context.journal.state().version > 0 || context.database.has_reached(*context.home)) throw;
      auto failure =
          plan.steps[first_step].access() != nullptr ? std::optional(error) : std::nullopt;
      context.before_step = [&context, find, failure,
                             is_open = false](const plan::Step& step) mutable {
        if (const auto first = std::exchange(failure, std::nullopt)) throw pg::Error(*first);
        if (is_open || step.access() == nullptr || !step.access()->is_same_session(*context.home)) {
          return;
        }
        find(false);
        is_open = true;
      };
    }
  }

  ExitCode end(Context& context, Ending ending) {
    last_lines_ = context.aftermath;
    if (ending.is_over && !is_stopped_when_done(context, ending.code)) {
      if (!leave_half_done_steps(context)) {
        outcome_.forget_run = [job = shared_from_this(), &context, ending] {
          if (is_stopped_when_done(context, ending.code)) return false;
          forget_run(context);
          return true;
        };
      }
      return ending.code;
    }
    outcome_.chosen_exit_code.reset();
    if (storage_) storage_->stop_retrying();
    for (auto& line : suspend_run(context, command_without_secrets(*options_, context.secrets))) {
      last_lines_.push_back(std::move(line));
    }
    return ExitCode::Failed;
  }

  const JobOptions* options_;
  state::Home home_;
  std::string name_;
  std::string id_;
  std::string log_path_;
  log::JobLog log_;
  state::Registration registration_;
  JobControl control_;
  JobOutcome outcome_{.id = id_, .is_dry_run = options_->is_dry_run};
  std::optional<journal::StateFile> state_file_;
  std::optional<journal::Journal> journal_;
  std::optional<DryRunSessions> sessions_;
  std::optional<Database> database_;
  std::optional<launch::WorkerPool> workers_;
  std::optional<metrics::Metrics> metrics_;
  std::unique_ptr<Context> context_;
  std::optional<DatabaseStorage> storage_;
  bool is_compiled_ = false;
  std::vector<std::string> last_lines_;
};

}  // namespace

JobOutcome run_job(const JobOptions& options) { return std::make_shared<Job>(options)->run(); }

}  // namespace convoy::run
