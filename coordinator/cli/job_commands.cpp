// The commands that list and steer jobs: twbstat, twbcmd, twbkill and twbrmcp.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "common/messages/codec.h"
#include "common/messages/control.h"
#include "common/text.h"
#include "common/transport/socket.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/cli/options.h"
#include "coordinator/journal/state_file.h"
#include "coordinator/journal/state_format.h"
#include "coordinator/log/console.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/state/registry.h"

namespace convoy::cli {
namespace {

const Option log_directory{"log-directory,L", "FOLDER", "Accepted, and has no effect"};
const Option checkpoint_directory{"checkpoint-directory,r", "FOLDER",
                                  "The folder that the job was run with"};

const Option abandon_db_option{
    "db", "URI", "Give the run up in this database too, wherever it was started", Takes::Logon};

constexpr auto verbs =
    std::to_array<std::pair<std::string_view, Command>>({{"status", Command::Status},
                                                         {"checkpoint", Command::Checkpoint},
                                                         {"pause", Command::Pause},
                                                         {"resume", Command::Resume},
                                                         {"terminate", Command::Terminate},
                                                         {"kill", Command::Kill}});

bool is_running(const state::Home& home, const std::string& id) {
  const auto jobs = state::running_jobs(home);
  return std::any_of(jobs.begin(), jobs.end(), [&](const auto& job) { return job.id == id; });
}

// By its id, or by its name if only one running job has that.
state::RunningJob find_job(const state::Home& home, const std::string& wanted) {
  auto jobs = state::running_jobs(home);
  for (const auto& job : jobs) {
    if (job.id == wanted) return job;
  }
  std::erase_if(jobs,
                [&](const auto& job) { return job.id.substr(0, job.id.rfind('-')) != wanted; });
  if (jobs.size() == 1) return jobs[0];
  throw usage_failure(fmt::format("{} running job of yours is called {}",
                                  jobs.empty() ? "no" : "more than one", wanted),
                      log::console_style().has_teradata_name ? "twbstat lists their ids"
                                                             : "convoy status lists their ids");
}

// Returns once the command has taken effect.
ExitCode steer(const std::string& wanted, const Request& request) {
  const auto command = request.command;
  const state::Home home({});
  const auto job = find_job(home, wanted);
  auto socket = Socket::connect(state::command_endpoint(job.folder));
  socket.send(encode(request));
  const bool stops = command == Command::Terminate || command == Command::Kill;
  std::optional<Reply> reply;
  for (bool running = true; running && (!reply || stops);) {
    running = is_running(home, job.id);
    Socket::wait({&socket}, {}, Milliseconds(reply ? 10 : 100));
    if (const auto packet = socket.receive()) reply = decode<Reply>(packet->message);
  }
  if (!reply && !stops) throw Failure(fmt::format("job {} ended before it answered", job.id));
  if (reply && !reply->done) throw Failure(reply->text);
  fmt::print("{}: {}\n", job.id, reply ? reply->text : "ended");
  return ExitCode::Done;
}

// From "rate=900, periodicity=6", however the shell has divided it.
Request rate_request(const Options& options, const std::vector<std::string>& operands) {
  Request request{Command::Rate, operands[1]};
  auto text = lower(join({operands.begin() + 2, operands.end()}, " "));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == ',' || c == '='; }, ' ');
  std::istringstream words(text);
  for (std::string name, value; words >> name; value.clear()) {
    words >> value;
    const auto number = static_cast<uint64_t>(parse_integer(value).value_or(0));
    if (name == "rate" &&
        (value == "unlimited" || (number >= 1 && number <= std::numeric_limits<uint32_t>::max()))) {
      request.rate = number == 0 ? unlimited : number;
    } else if (name == "periodicity" && number >= 1 && number <= 600) {
      request.periodicity = number;
    } else {
      throw options.misuse("rate is above 0 or unlimited, and periodicity is from 1 to 600");
    }
  }
  return request;
}

size_t abandon_in_database(const Options& options, const std::string& name) {
  auto session = log_on(options);
  return run::give_up_runs(session, {log::warn}, name);
}

ExitCode abandon(const Options& options, const std::string& name) {
  check_job_name(name);
  const state::Home home({.checkpoints = options.text("checkpoint-directory")});
  size_t count = 0;
  for (const auto& key : journal::keys_named(home.checkpoints(), name)) {
    if (journal::StateFile::take(home.checkpoints(), key, home.lock_patience()).abandon()) ++count;
  }
  if (options.has("db") || options.has("sandbox") || journal::run_named(name)) {
    count = std::max(count, abandon_in_database(options, name));
  }
  if (count == 0) {
    fmt::print("There is no unfinished run of {}.\n", name);
  } else {
    fmt::print(
        "Gave up {} unfinished run{} of {}. The next run starts from its first step; rows already "
        "committed stay.\n",
        count, count == 1 ? "" : "s", name);
  }
  return ExitCode::Done;
}

ExitCode status_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  options->operands(0, 0);
  const state::Home home({});
  const auto jobs = state::running_jobs(home);
  fmt::print("Using job directory {}\n\nJobs running: {}\n\n", home.running(), jobs.size());
  for (const auto& job : jobs) fmt::print("{}\n", job.id);
  return ExitCode::Done;
}

ExitCode job_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  const auto& operands = options->operands(2, 9);
  if (join({operands.begin() + 2, operands.end()}).find('=') != std::string::npos) {
    return steer(operands[0], rate_request(*options, operands));
  }
  if (operands.size() == 2 || (operands.size() == 3 && same_word(operands[1], "JOB"))) {
    if (same_word(operands.back(), "abandon")) return abandon(*options, operands[0]);
    for (const auto& [verb, command] : verbs) {
      if (same_word(operands.back(), verb)) return steer(operands[0], {command});
    }
  }
  throw options->misuse("there is no such command for a job");
}

ExitCode kill_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  return options ? steer(options->operands(1, 1)[0], {Command::Kill}) : ExitCode::Done;
}

ExitCode abandon_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  const auto& operands = options->operands(0, 1);
  return abandon(*options, operands.empty() ? state::login_name() : operands[0]);
}

}  // namespace

Tool status_tool() {
  return {"status",
          "twbstat",
          "List the running jobs",
          "",
          "Prints the ids of your running jobs, one on a line.",
          {log_directory},
          {{"See what is running", "convoy status"}},
          status_command};
}

Tool job_tool() {
  return {
      "job",
      "twbcmd",
      "Checkpoint, pause, resume, stop or give up a job",
      "JOB_ID [JOB] VERB",
      "VERB is status, checkpoint, pause, resume, terminate or kill, and returns once it has taken "
      "effect. A job's name will do for its id. With a name, abandon gives up an unfinished run.\n"
      "JOB_ID OPERATOR rate=N, periodicity=M changes the pace of a Stream.",
      {log_directory, checkpoint_directory, abandon_db_option, sandbox_option},
      {{"See how far a job is", "convoy job nightly status"},
       {"Commit, and stop so that it can be resumed", "twbcmd nightly-17 JOB TERMINATE"}},
      job_command};
}

Tool kill_tool() {
  return {"",
          "twbkill",
          "Stop a job at once",
          "JOB_ID",
          "Stops a running job, and rolls back what it has not committed.",
          {log_directory},
          {{"Stop a job", "twbkill nightly-17"}},
          kill_command};
}

Tool abandon_tool() {
  return {
      "",
      "twbrmcp",
      "Give up an unfinished run",
      "[-r FOLDER] [JOB_NAME]",
      "Forgets an unfinished run, so that the next one starts from its first step. It removes no "
      "rows. With no name, it gives up all your unnamed jobs.",
      {checkpoint_directory, abandon_db_option, sandbox_option},
      {{"Start a job afresh", "twbrmcp nightly"}},
      abandon_command};
}

}  // namespace convoy::cli
