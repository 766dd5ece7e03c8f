// convoy log, also called tlogview.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/text.h"
#include "coordinator/cli/options.h"
#include "coordinator/log/job_log.h"
#include "coordinator/state/home.h"

namespace convoy::cli {
namespace {

using log::Entry;
using Field = std::string Entry::*;

constexpr auto fields =
    std::to_array<std::pair<std::string_view, Field>>({{"time", &Entry::time},
                                                       {"job", &Entry::job},
                                                       {"step", &Entry::step},
                                                       {"task", &Entry::task},
                                                       {"taskname", &Entry::task},
                                                       {"log", &Entry::log},
                                                       {"text", &Entry::text}});

Field field_named(std::string_view name, const Options& options) {
  for (const auto& [spelling, field] : fields) {
    if (same_word(trim(name), spelling)) return field;
  }
  throw options.misuse(
      fmt::format("a log has no field {}; it has time, job, step, task, log and text", name));
}

std::string find_log(const Options& options) {
  const auto& operands = options.operands(0, 1);
  if (options.has("file")) return options.text("file");
  const auto job = operands.empty() ? options.text("job") : operands[0];
  if (job.empty()) throw options.misuse("name the job with -j, or its log file with -l");
  const auto folder = state::Home({.logs = options.text("log-directory")}).logs();
  if (auto path = folder + "/" + job + ".out"; std::filesystem::exists(path)) return path;
  const auto logs = log::logs_of(folder, job);
  if (logs.empty()) {
    throw usage_failure(fmt::format("{} has no log of job {}", folder, job),
                        "if the job was run with -L, give the same here");
  }
  return logs.rbegin()->second;
}

void select(std::vector<Entry>& entries, const Options& options) {
  const auto logs = options.all("private");
  for (const auto& name : logs) {
    const bool is_system_log =
        name == "*" || is_one_of(name, {"TWB_STATUS", "TWB_SRCTGT", "TWB_EVENTS", "PXCRM"});
    if (!is_system_log && std::none_of(entries.begin(), entries.end(), [&](const Entry& entry) {
          return same_word(name, entry.log);
        })) {
      throw usage_failure("the job has no private log " + name,
                          "-f \"*\" -v log,text shows them all");
    }
  }
  std::erase_if(entries, [&](const Entry& entry) {
    if (logs.empty()) return !entry.on_console;
    return std::none_of(logs.begin(), logs.end(), [&](const std::string& name) {
      return name == "*" || same_word(name, entry.log);
    });
  });
  for (const auto& condition : options.all("where")) {
    const size_t equals = condition.find('=');
    if (equals == std::string::npos) throw options.misuse("-w takes FIELD=\"value\"");
    const auto field = field_named(condition.substr(0, equals), options);
    auto value = std::string(trim(condition.substr(equals + 1)));
    std::erase(value, '"');
    std::erase_if(entries, [&](const Entry& entry) { return !same_word(entry.*field, value); });
  }
  if (options.has("group")) {
    std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return std::pair(a.log != log::public_log, a.log) <
             std::pair(b.log != log::public_log, b.log);
    });
  }
}

ExitCode log_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  std::vector<Field> shown;
  const auto names = options->has("fields") ? options->text("fields") : "text";
  for (size_t at = 0; at <= names.size();
       at += names.substr(at, names.find(',', at) - at).size() + 1) {
    shown.push_back(field_named(names.substr(at, names.find(',', at) - at), *options));
  }
  auto entries = log::read_log(find_log(*options));
  select(entries, *options);
  std::string text;
  for (const auto& entry : entries) {
    for (const auto& field : shown) text += entry.*field + (&field == &shown.back() ? "\n" : "\t");
  }
  if (options->has("output")) {
    File(options->text("output"), O_WRONLY | O_CREAT | O_TRUNC, 0666).write(text);
  } else {
    fmt::print("{}", text);
  }
  return ExitCode::Done;
}

}  // namespace

Tool log_tool() {
  return {"log",
          "tlogview",
          "Show a job's log",
          "JOB_ID | -j JOB_ID | -l FILE [OPTION]...",
          "Shows the lines that a job printed, or its private logs.",
          {
              {"job,j", "JOB_ID", "The job; a name means its latest run"},
              {"file,l", "FILE", "The log file, instead"},
              {"private,f", "NAME",
               "Show this private log; \"*\" shows them all and the public one", Takes::Several},
              {"group,g", nullptr, "Show one log after another, not in order of time"},
              {"where,w", "FIELD=\"x\"", "Show only records with this value", Takes::Several},
              {"fields,v", "FIELD,...", "Of time, job, step, task, log and text, those to show"},
              {"output,o", "FILE", "Write to this file"},
              {"log-directory,L", "FOLDER", "The folder that the job was run with"},
          },
          {{"Show the latest run of a job", "convoy log nightly"},
           {"Write its events to a file", "tlogview -j nightly-17 -f TWB_EVENTS -o events.csv"}},
          log_command};
}

}  // namespace convoy::cli
