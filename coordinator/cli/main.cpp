#include <fmt/core.h>

#include <filesystem>

#include "common/pg/error.h"
#include "common/text.h"
#include "coordinator/cli/commands.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

void print_overview() {
  fmt::print(
      "Convoy loads PostgreSQL in bulk, from one line or from a TPT job script.\n\nUsage: convoy "
      "COMMAND [ARGUMENT]...\n\n");
  for (const auto& tool : all_tools()) {
    if (!tool.subcommand.empty()) fmt::print("  {:<9}{}\n", tool.subcommand, tool.summary);
  }
  fmt::print("\nTeradata's own names work too:\n ");
  for (const auto& tool : all_tools()) {
    if (!tool.link.empty()) fmt::print(" {}", tool.link);
  }
  fmt::print(
      "\n\nExamples:\n  convoy load sales.csv sales --create --db postgresql://localhost/shop\n"
      "  convoy check jobs/\n  convoy load --help\n");
}

void use_teradata_name(const Tool& tool) {
  log::console_style().has_teradata_name = true;
  log::console_style().warns_on_standard_output = tool.link != "bteq";
}

ExitCode dispatch(const std::vector<std::string>& words) {
  const std::string program = std::filesystem::path(words.at(0)).filename();
  const auto first = words.size() > 1 ? words[1] : "--help";
  std::vector<std::string> known;
  for (const auto& tool : all_tools()) {
    if (tool.link != program) continue;
    use_teradata_name(tool);
    return tool.run({&tool, program, {words.begin() + 1, words.end()}});
  }
  if (first == "help" && words.size() > 2) return dispatch({words[0], words[2], "--help"});
  for (const auto& tool : all_tools()) {
    if (!first.empty() && (tool.subcommand == first || tool.link == first)) {
      if (tool.link == first) use_teradata_name(tool);
      if (is_one_of(first, {"load", "export", "rejects", "wizard"})) {
        log::console_style().audience = Audience::OneLine;
        pg::hide_error_numbers();
      }
      return tool.run({&tool, "convoy " + first, {words.begin() + 2, words.end()}});
    }
    known.emplace_back(tool.subcommand);
  }
  if (first == "--version" || first == "-V") {
    fmt::print("Convoy Version {}\n", version());
  } else if (is_one_of(first, {"--help", "-h", "help"})) {
    print_overview();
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
  const auto fail = [](const Failure& failure) {
    log::warn(log::describe(failure));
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
