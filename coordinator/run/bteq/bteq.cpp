#include "coordinator/run/bteq/bteq.h"

#include <fmt/core.h>

#include "common/environment.h"
#include "common/overloaded.h"
#include "common/process.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/log/console.h"
#include "coordinator/run/bteq/requests.h"
#include "coordinator/sandbox/sandbox.h"

namespace convoy::run {
namespace {

using program::Instruction;
using program::Status;

constexpr int64_t no_logon_severity = 2;

// EXITONDELAY's time is up.
struct Delayed {};

class Bteq final : public program::Runtime {
 public:
  explicit Bteq(const BteqOptions& options)
      : options_(&options),
        home_(options.job.folders),
        variables_(options.job.script, home_, options.job.in_sandbox) {}

  JobOutcome run(program::Program& program) {
    const Stopwatch clock;
    launch::defer_stop_signals();
    int64_t code = static_cast<int>(ExitCode::Failed);
    try {
      code = program::interpret(program, *this).exit_code.value();
      requests_.export_to({});
    } catch (const Failure& failure) {
      console_.tell_error(outcome_.failure.emplace(failure));
      code = static_cast<int>(failure.code);
    } catch (const Delayed&) {
      console_.tell_error(outcome_.failure.emplace(
          "the request has taken longer than MAXREQTIME, and is given up"));
      code = settings_.delay_exit_code;
    }
    log_off();
    console_.tell("Exiting BTEQ...");
    console_.tell(fmt::format("RC (return code) = {}", code));
    outcome_.seconds = clock.seconds();
    outcome_.chosen_exit_code = static_cast<ExitCode>(code);
    outcome_.code = code == 0               ? ExitCode::Done
                    : code > 0 && code <= 4 ? ExitCode::Warning
                                            : ExitCode::Failed;
    return std::move(outcome_);
  }

  void echo(const Instruction& instruction, bool is_skipped) override {
    auto text = instruction.echo;
    if (instruction.as<program::Shell>() != nullptr) {
      for (const auto& secret : secrets_) text = replace_all(text, secret, "***");
    }
    if (!options_->is_interactive && !text.empty()) {
      console_.echo(is_skipped ? text + "\n *** Skipped." : text);
    }
  }

  void refuse(const Failure& failure, Status& status) override {
    if (!options_->is_interactive) throw failure;
    complain(failure, static_cast<int>(ExitCode::Usage), status);
  }

  void run(const Instruction& instruction, Status& status) override {
    check();
    std::visit(
        Overloaded{[&](const program::LogOn& logon) { log_on(logon, instruction, status); },
                   [&](const program::LogOff&) { log_off(); },
                   [&](const program::Request& request) { run_request(request, status); },
                   [&](const program::SetQueryBand& band) { set_query_band(band, status); },
                   [&](const program::Configure& setting) { configure(setting); },
                   [&](const program::Export& output) { requests_.export_to(output); },
                   [&](const program::Shell& shell) { run_shell(shell, status); },
                   [&](const program::Sleep& pause) { waiting_.sleep(pause.length); },
                   [&](const program::Notice& remark) { log::print(remark.text(status)); },
                   [&](const program::Complain& mistake) {
                     complain(script::error_on_line(instruction.location, mistake.problem),
                              static_cast<int>(ExitCode::Usage), status);
                   },
                   [](const auto&) { throw std::logic_error("BTEQ has no such instruction"); }},
        instruction.action);
    deadline_.reset();
    check();
    if (requests_.is_past_max_error()) {
      console_.tell("BTEQ exiting due to EXIT status: the severity is over MAXERROR.");
      status.exit_code = status.return_code;
    }
  }

 private:
  void check() const {
    if (launch::stop_request()) throw Failure("the script was told to stop");
    if (deadline_ && steady_now() > *deadline_) throw Delayed();
  }

  void start_clock() {
    if (settings_.longest_request) deadline_ = steady_now() + *settings_.longest_request;
  }

  void configure(const program::Configure& setting) {
    setting.change(settings_);
    log::console_style().warns_on_standard_output = settings_.has_errors_on_standard_output;
  }

  void complain(const Failure& failure, int64_t severity, Status& status) {
    console_.tell_error(failure);
    requests_.raise(severity, status);
  }

  void log_on(const program::LogOn& logon, const Instruction& instruction, Status& status) {
    log_off();
    const auto step = variables_.compile(*logon.job, "bteq").steps.at(0);
    const auto& ddl = std::get<plan::Ddl>(step.work);
    std::ranges::copy_if(step.secrets, std::back_inserter(secrets_),
                         std::not_fn(&std::string::empty));
    start_clock();
    try {
      session_.emplace(
          ddl,
          options_->job.in_sandbox ? std::optional(sandbox::Sandbox(home_).start()) : std::nullopt,
          waiting_);
    } catch (const pg::Error& error) {
      requests_.note_failure(error, 1, instruction.location.describe(), status);
      // No setting forgives it.
      return complain(Failure("Logon failed!"), static_cast<int>(ExitCode::Usage), status);
    }
    status.error_code = 0;
    console_.tell("Logon successfully completed.");
    console_.tell("PostgreSQL Version is " + session_->server_version());
    console_.tell(
        fmt::format("Transaction Semantics are {}.", ddl.settings.is_ansi ? "ANSI" : "BTET"));
  }

  void log_off() {
    if (!session_) return;
    if (session_->is_in_transaction()) {
      console_.warn("a transaction was still open, and is rolled back.");
    }
    session_.reset();
    console_.tell("You are now logged off from the DBC.");
  }

  bool has_session(Status& status) {
    if (!session_) {
      complain(Failure("You must log on before sending SQL requests."), no_logon_severity, status);
      // A test of ERRORCODE must not take the request for done. A failed logon's number stays.
      if (status.error_code == 0) status.error_code = pg::error_code("");
      status.activity_count = 0;
      status.activity = {};
    }
    return session_.has_value();
  }

  void run_request(const program::Request& request, Status& status) {
    if (!has_session(status)) return;
    try {
      requests_.run(request, session_.value(), status);
    } catch (const sql::Error& error) {
      refuse(script::error_at(request.sql.location(error.byte_offset), error), status);
    }
  }

  void set_query_band(const program::SetQueryBand& band, Status& status) {
    if (!has_session(status)) return;
    session_.value().set_query_band(band.text);
    status.error_code = status.activity_count = 0;
    console_.tell("Set QUERY_BAND accepted.");
  }

  void run_shell(const program::Shell& shell, Status& status) {
    requests_.publish_export();
    if (session_) session_->forget_catalog();
    const auto input = process::memory_file(shell.command);
    process::Process process({.arguments = process::shell_for_input(),
                              .input = input.get(),
                              .output = 1,
                              .environment = process::user_environment(secrets_)});
    for (Milliseconds pause(1); !process.poll(); pause = std::min(pause * 2, Milliseconds(50))) {
      waiting_.sleep(pause);
    }
    status.system_code = process.exit_code();
  }

  const BteqOptions* options_;
  state::Home home_;
  ScriptInput variables_;
  program::SessionOptions settings_;
  BteqConsole console_{settings_};
  JobOutcome outcome_;
  std::optional<Milliseconds> deadline_;
  Waiting waiting_{[this](const std::string& text) { console_.warn(text); },
                   options_->job.lock_timeout, [this] { check(); }};
  Requests requests_{*options_, settings_, outcome_, [this] {
                       deadline_.reset();
                       check();
                       start_clock();
                     }};
  std::optional<Session> session_;
  std::vector<std::string> secrets_ = environment("PGPASSWORD").empty()
                                          ? std::vector<std::string>()
                                          : std::vector{environment("PGPASSWORD")};
};

}  // namespace

JobOutcome run_bteq(program::Program& program, const BteqOptions& options) {
  return Bteq(options).run(program);
}

}  // namespace convoy::run
