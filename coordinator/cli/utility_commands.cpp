// fastload, mload, tpump, fexp and bteq, and convoy convert.
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "common/hash.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/frontends/legacy/convert.h"
#include "coordinator/log/console.h"

namespace convoy::cli {
namespace {

using Kind = script::Source::Kind;

constexpr Option charset_option{"charset,c", "NAME",
                                "The encoding of the data, such as UTF8 or LATIN1252_0A"};
constexpr Option encoding_option{"script-encoding,i", "NAME", "That of the script, such as UTF16"};

struct About {
  std::string_view link;
  std::string_view summary;
  std::string_view example;
};

// In the order of legacy::Utility.
constexpr auto utilities =
    std::to_array<About>({{"fastload", "Run a FastLoad script", "fastload < orders.fl"},
                          {"mload", "Run a MultiLoad script", "mload -c UTF8 < changes.ml"},
                          {"tpump", "Run a TPump script", "tpump < feed.tp"},
                          {"fexp", "Run a FastExport script", "fexp < extract.fx"},
                          {"bteq", "Run a BTEQ script that imports", "bteq < import.btq"}});

legacy::Request request_of(const Options& options, const std::string& path) {
  const auto encoding = charset_of(options, "script-encoding");
  // Checked here, because the script may name another in its place.
  charset_of(options, "charset");
  const auto read = [encoding](const std::string& file) {
    return script::read_source(file, Kind::Script, encoding);
  };
  return {.source = path == "-"
                        ? generated_source("standard input", read("/dev/stdin")->text, Kind::Script)
                        : read(path),
          .charset = options.text("charset"),
          .read_file = read};
}

run::JobOutcome run_utility(const Options& options) {
  const auto& invocation = options.invocation();
  if (::isatty(STDIN_FILENO) != 0) {
    throw options.misuse("the script must come on standard input, as in: " + invocation.command +
                         " < script");
  }
  auto request = request_of(options, "-");
  request.utility = static_cast<legacy::Utility>(
      std::ranges::find(utilities, invocation.tool->link, &About::link) - utilities.begin());
  request.first_command =
      options.has("run") ? options.text("run") : join(options.operands(0, SIZE_MAX), " ");
  const auto [text, variables] = legacy::convert(request);
  if (text.empty()) {
    log::warn("note: the script has nothing to run");
    return {ExitCode::Done};
  }
  std::string assignments;
  for (const auto& [name, value] : variables) {
    assignments += fmt::format("{} = {}\n", name, compose::string_of(value));
  }
  auto job = job_by(options);
  job.script = {.variables = options.all("variables"),
                .generated = generated_source(std::string(invocation.tool->link) + " (converted)",
                                              text, Kind::Script),
                .own_variables = {generated_source("LOGON", assignments, Kind::Variables)}};
  job.name = options.text("job");
  // Without its arguments, which may hold a logon.
  job.program = fmt::format("the same {} command, with the same script", invocation.tool->link);
  job.arguments.clear();
  // Standard input has no path to tell one script from another.
  job.identity = to_hex(hash_bytes(text));
  check_job_name(job.name);
  return run::run_job(job);
}

ExitCode utility_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  return options ? with_report(*options, [&] { return run_utility(*options); }) : ExitCode::Done;
}

ExitCode convert_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  auto request = request_of(*options, options->operands(1, 1)[0]);
  const auto named = options->choice("from");
  request.utility =
      named ? static_cast<legacy::Utility>(*named) : legacy::utility_of(*request.source);
  const auto [text, variables] = legacy::convert(request);
  if (text.empty()) {
    throw usage_failure(printable(request.source->name) + ": the script has nothing to run");
  }
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) names.push_back(name);
  fmt::print("{}{}", names.empty() ? "" : fmt::format("/* Job variables: {}. */\n", join(names)),
             text);
  return ExitCode::Done;
}

}  // namespace

std::vector<Tool> utility_tools() {
  std::vector<Tool> tools;
  for (const auto& [link, summary, example] : utilities) {
    tools.push_back(
        {"",
         link,
         summary,
         "[OPTION]... [COMMAND] < SCRIPT",
         "Reads the whole script, turns it into a job script, and runs that. What Convoy does not "
         "take is refused with its line, "
         "before anything runs. A COMMAND comes before the script's own. If the job is "
         "interrupted, the same script resumes it.",
         with_job_options(
             {charset_option,
              encoding_option,
              {"run,r", "COMMAND", "The same as COMMAND, such as '.RUN FILE logon.txt'"},
              {"variables,u", "\"a='x', n=2\"", "Job variables, such as RejectExitCode=0",
               Takes::Variables},
              {"job,j", "NAME", "The job's name, for its log and for steering it"},
              {"dry-run", nullptr,
               "Take every row through the tables, list the rejects, and change nothing"},
              {"brief,b", nullptr, "Accepted, and has no effect"},
              {"verbose,v", nullptr, "Accepted, and has no effect"},
              {"max-sessions,M", "N", "Accepted, and has no effect"},
              {"min-sessions,N", "N", "Accepted, and has no effect"}}),
         {{summary, example}},
         utility_command});
  }
  return tools;
}

Tool convert_tool() {
  return {
      "convert",
      "",
      "Print the job script for a FastLoad, MultiLoad, TPump, FastExport or BTEQ script",
      "SCRIPT [OPTION]...",
      "The logon is left out: give it to tbuild as the variables TargetTdpId, TargetUserName and "
      "TargetUserPassword. A SCRIPT of - is standard input.",
      {{"from", "fastload|mload|tpump|fexp|bteq", "By default the script's BEGIN command tells"},
       charset_option,
       encoding_option},
      {{"Convert a script", "convoy convert changes.ml > changes.tpt"}},
      convert_command};
}

}  // namespace convoy::cli
