// fastload, mload, tpump, fexp and bteq, and convoy convert.
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include <filesystem>
#include <iostream>
#include <map>

#include "common/hash.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/frontends/legacy/totals.h"
#include "coordinator/frontends/utilities.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"
#include "coordinator/run/bteq/bteq.h"
#include "coordinator/run/prediction.h"
#include "coordinator/script/print.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

using Kind = script::Source::Kind;

constexpr Option charset_option{"charset,c", "NAME",
                                "The encoding of the data, such as UTF8 or LATIN1252_0A"};
constexpr Option io_encoding_option{"io-encoding,e", "NAME", "The same as -i"};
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
                          {"bteq", "Run a BTEQ script", "bteq < nightly.btq"}});

// A script is read several times, and a pipe can be read only once.
legacy::Script script_by(const Options& options) {
  const auto encoding =
      charset_of(options, options.has("io-encoding") ? "io-encoding" : "script-encoding");
  // Checked here, because the script may name another in its place.
  charset_of(options, "charset");
  const auto pipes = std::make_shared<std::map<std::string, script::SourcePtr>>();
  return {.charset = options.text("charset"),
          .read_file = [encoding, pipes](const std::string& path) {
            if (pipes->contains(path)) return pipes->at(path);
            auto source = script::read_source(path, Kind::Script, encoding);
            if (!std::filesystem::is_regular_file(path)) pipes->emplace(path, source);
            return source;
          }};
}

script::SourcePtr standard_input(std::string text) {
  return std::make_shared<const script::Source>(script::Source{"standard input", std::move(text)});
}

std::optional<std::string> prompt(bool goes_on) {
  if (!goes_on) log::print(" BTEQ -- Enter your SQL request or BTEQ command:");
  std::string line;
  return std::getline(std::cin, line) ? std::optional(line + '\n') : std::nullopt;
}

// Standard input has no path to tell one script from another. Its steps do, as they would be on one
// fixed day and without their secrets.
std::string identity_of(legacy::Script script) {
  constexpr std::time_t any_day = 1'000'000'000;
  script.hides_secrets = true;
  std::string text;
  for (const auto& step : run::predict_steps(*frontends::read_program(script, any_day), {})) {
    text += script::print(*step.job);
  }
  return to_hex(hash_bytes(text));
}

run::JobOptions job_for(const Options& options, const legacy::Script& script) {
  auto job = job_by(options);
  // The plan's excerpts come from the script itself, so this stands for it only in the job's key.
  const auto name = std::string(legacy::name_of(script.utility));
  job.script = {.variables = options.all("variables"),
                .generated = std::make_shared<const script::Source>(script::Source{name})};
  // Without its arguments, which may hold a logon.
  job.program = fmt::format("the same {} command, with the same script", name);
  job.arguments.clear();
  return job;
}

run::JobOutcome run_bteq(const Options& options, const legacy::Script& script) {
  run::BteqOptions bteq{job_for(options, script), options.number("reject-exit-code", 255),
                        script.read_line != nullptr};
  if (options.has("dry-run")) {
    bteq.job.script.job = std::make_shared<const script::Job>(frontends::to_job(script));
    return run::run_job(bteq.job);
  }
  try {
    if (!bteq.is_interactive) frontends::refuse_unsupported(script);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}\nNothing has run.", failure.what()), failure.hint, failure.code,
                  failure.kind);
  }
  log::print(fmt::format("Convoy BTEQ {}", version()));
  return run::run_bteq(*frontends::read_program(script, 0), bteq);
}

run::JobOutcome run_steps(const Options& options, const legacy::Script& script) {
  auto job = job_for(options, script);
  frontends::refuse_unsupported(script);
  // The job outlives this call, and so has a script of its own.
  job.script.program = [own = std::make_shared<legacy::Script>(script)](std::time_t began) {
    return frontends::read_program(*own, began);
  };
  job.name = options.text("job");
  job.identity = identity_of(script);
  check_job_name(job.name);
  return run::run_job(job);
}

run::JobOutcome run_utility(const Options& options, legacy::Utility utility) {
  auto script = script_by(options);
  script.utility = utility;
  script.first_commands =
      options.has("run") ? options.text("run") : join(options.operands(0, SIZE_MAX), " ");
  if (::isatty(STDIN_FILENO) == 0) {
    script.source = standard_input(script.read_file("/dev/stdin")->text);
  } else if (utility == legacy::Utility::Bteq) {
    script.source = standard_input("");
    script.read_line = prompt;
  } else {
    throw options.misuse("the script must come on standard input, as in: " +
                         options.invocation().command + " < script");
  }
  return utility == legacy::Utility::Bteq ? run_bteq(options, script) : run_steps(options, script);
}

ExitCode utility_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  const auto utility = static_cast<legacy::Utility>(
      std::ranges::find(utilities, invocation.tool->link, &About::link) - utilities.begin());
  log::console_style().audience = Audience::Utility;
  const auto log_code = [&](ExitCode code) {
    if (utility != legacy::Utility::Bteq) {
      log::print(legacy::return_code_line(static_cast<int>(code)));
    }
    return code;
  };
  try {
    return log_code(with_report(*options, [&] { return run_utility(*options, utility); }));
  } catch (const Failure& failure) {
    log::warn(log::describe(failure));
    return log_code(failure.code);
  }
}

ExitCode convert_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  auto script = script_by(*options);
  const auto path = options->operands(1, 1)[0];
  script.source =
      path == "-" ? standard_input(script.read_file("/dev/stdin")->text) : script.read_file(path);
  const auto named = options->choice("from");
  script.utility =
      named ? static_cast<legacy::Utility>(*named) : legacy::utility_of(*script.source);
  fmt::print("{}", frontends::convert(script));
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
         link == "bteq"
             ? "Runs the script from the top, in one session. What Convoy does not take is refused "
               "with its line, "
               "before anything runs. A COMMAND comes before the script's own. On a terminal, it "
               "prompts for requests."
             : "What Convoy does not take is refused with its line, before anything runs. A "
               "COMMAND comes before "
               "the script's own. If the job is interrupted, the same script resumes it.",
         with_job_options(
             {charset_option,
              encoding_option,
              io_encoding_option,
              {"run,r", "COMMAND", "The same as COMMAND, such as '.RUN FILE logon.txt'"},
              {"variables,u", "\"a='x', n=2\"", "Job variables, such as RejectExitCode=0",
               Takes::Variables},
              {"job,j", "NAME", "The job's name, for its log and for controlling it"},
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
