#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "common/text.h"
#include "coordinator/cli/commands.h"
#include "coordinator/log/job_log.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

struct Entry {
  std::string_view subcommand;
  std::string_view link;  // TPT's name for it.
  ExitCode (*run)(const Invocation&);
  std::string_view help;
};

constexpr auto commands = std::to_array<Entry>({
    {"run", "tbuild", run_command, "Run a job script, or resume it"},
    {"status", "twbstat", status_command, "List the running jobs"},
    {"job", "twbcmd", job_command, "Checkpoint, pause, resume, stop or give up a job"},
    {"log", "tlogview", log_command, "Show a job's log"},
    {"sandbox", "", sandbox_command, "Open, stop or remove the private PostgreSQL of --sandbox"},
    {"", "twbkill", kill_command, ""},
    {"", "twbrmcp", abandon_command, ""},
});

void print_help() {
  fmt::print(
      "Convoy runs Teradata Parallel Transporter job scripts against PostgreSQL.\n\nUsage: convoy "
      "COMMAND [ARGUMENT]...\n\n");
  for (const auto& entry : commands) {
    if (!entry.subcommand.empty()) {
      fmt::print("  {:<9}{:<10}{}\n", entry.subcommand, entry.link, entry.help);
    }
  }
  fmt::print("\nconvoy COMMAND --help lists a command's options.\n");
}

ExitCode dispatch(const std::vector<std::string>& words) {
  const std::string program = std::filesystem::path(words.at(0)).filename();
  const auto first = words.size() > 1 ? words[1] : "--help";
  std::vector<std::string> known;
  for (const auto& entry : commands) {
    if (entry.link == program) return entry.run({program, {words.begin() + 1, words.end()}});
  }
  for (const auto& entry : commands) {
    if (!first.empty() && entry.subcommand == first) {
      return entry.run({"convoy " + first, {words.begin() + 2, words.end()}});
    }
    known.emplace_back(entry.subcommand);
  }
  if (first == "--version" || first == "-V") {
    fmt::print("Convoy Version {}\n", version());
  } else if (is_one_of(first, {"--help", "-h", "help"})) {
    print_help();
  } else {
    throw usage_failure("convoy has no command " + first,
                        suggest(first, known, "convoy --help lists them"));
  }
  return ExitCode::Done;
}

}  // namespace
}  // namespace convoy::cli

int main(int argc, char** argv) {
  using namespace convoy;
  // Standard output, because that is all that some of TPT's callers read.
  const auto fail = [](const Failure& failure) {
    std::puts(log::describe(failure).c_str());
    return static_cast<int>(failure.code);
  };
  try {
    return static_cast<int>(cli::dispatch({argv, argv + argc}));
  } catch (const Failure& failure) {
    return fail(failure);
  } catch (const std::exception& error) {
    return fail(Failure(error.what()));
  }
}
