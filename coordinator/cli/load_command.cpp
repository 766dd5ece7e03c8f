// convoy load.
#include <fmt/core.h>

#include <filesystem>

#include "common/hash.h"
#include "common/process.h"
#include "coordinator/cli/load_options.h"
#include "coordinator/cli/load_questions.h"
#include "coordinator/cli/new_table.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/cli/rejects_command.h"
#include "coordinator/frontends/one_line/inputs.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/log/console.h"
#include "coordinator/script/print.h"
#include "coordinator/script/secrets.h"

namespace convoy::cli {
namespace {

// Two loads into one table are different jobs unless they read the same files in the same mode.
std::string identity_of(const one_line::LoadPlan& plan, const one_line::LoadRequest& request,
                        bool has_pipe) {
  auto text = std::to_string(static_cast<int>(request.mode));
  for (const auto& path : request.paths) {
    text += '\n' + std::filesystem::absolute(request.declared.path_to_open(path)).string();
  }
  for (const auto& feed : plan.feeds) text += has_pipe ? to_hex(feed.group.findings.hash) : "";
  text.shrink_to_fit();
  return text;
}

// Those that say where the job's tables are.
std::string place_words(const Options& options) {
  const auto words = options.has("work-schema")
                         ? " --work-schema " + process::shell_word(options.text("work-schema"))
                         : "";
  if (options.has("sandbox")) return words + " --sandbox";
  return options.has("db")
             ? words + " --db " + process::shell_word(script::without_password(options.text("db")))
             : words;
}

std::string table_word(const Options& options) {
  return process::shell_word(options.operands(2, SIZE_MAX).back());
}

// A few records may not show what the whole file did, so every decision is spelt out.
std::string replay_command(const Options& options, const one_line::LoadPlan& plan,
                           const one_line::Feed& feed, const one_line::LoadRequest& request) {
  auto words = one_line::reading_options(plan, feed, request);
  const bool has_key =
      options.has("mode") && !is_one_of(options.text("mode"), {"append", "replace"});
  for (const std::string name : {"columns", "mode", "key"}) {
    if (options.has(name) && (has_key || name == "columns")) {
      words.insert(words.end(), {"--" + name, name == "mode" ? options.text(name)
                                                             : join(options.all(name), ",")});
    }
  }
  auto command = "convoy load FILE " + table_word(options);
  for (const auto& word : words) command += ' ' + process::shell_word(word);
  return command + place_words(options);
}

void drop_new_table(const Options& options, const SettledLoad& load) {
  const auto name = load.plan.table.describe();
  try {
    auto session = log_on(options);
    if (drop_if_unused(session, load)) {
      log::warn(fmt::format("The new table {} is dropped again.", name));
    }
  } catch (const Failure& failure) {
    log::warn(fmt::format("note: the new table {} is left: {}", name, failure.what()));
  }
}

// Whether the load that made the table has failed and dropped it, just before this job got to it.
bool has_lost_table(const Options& options, const SettledLoad& load,
                    const run::JobOutcome& outcome) {
  if (std::ranges::any_of(outcome.steps,
                          [](const auto& step) { return step.timing.writing > 0; })) {
    return false;
  }
  try {
    auto session = log_on(options);
    return oid_of(session, load.plan.table) != load.table_oid;
  } catch (const Failure&) {
    // The job's own failure is the one to report.
    return false;
  }
}

void print_script(one_line::LoadPlan plan, const one_line::LoadRequest& request,
                  const one_line::Inputs& inputs) {
  if (plan.is_void) {
    throw usage_failure("the input is empty, so there is no layout to write a script for");
  }
  if (!log::console_style().is_quiet) log::warn(join(one_line::describe(plan, request), "\n"));
  fmt::print("{}", script::print(one_line::kept_job(std::move(plan), request, inputs.arguments())));
}

// It takes the plan and the request for good, since their lists of files may be long.
run::JobOutcome run_plan(const Options& options, run::JobOptions job, one_line::LoadPlan plan,
                         one_line::LoadRequest request, const one_line::Inputs& inputs) {
  for (const auto& line : one_line::describe(plan, request)) {
    log::print(line);
    job.log_entries.emplace_back("CONVOY_SNIFFER", script::mask_passwords(line));
  }
  auto decisions = options.has("report") ? one_line::report_decisions(plan, request) : "";
  // A real job does not make the table, so that the same command builds the same job when it
  // resumes.
  plan.creates &= job.is_dry_run;
  job.script.set_job("convoy load", one_line::load_job(plan, request));
  job.identity = identity_of(plan, request, inputs.has_pipe());
  job.expected_records = plan.records;
  job.seen_inputs = inputs.remote_stamps();
  for (const auto& feed : plan.feeds) {
    job.log_entries.emplace_back(
        header_log, header_entry(feed.group.layout.header_text(),
                                 replay_command(options, plan, feed, request), feed.group.paths));
  }
  plan = {};
  request = {};
  auto outcome = run::run_job(job);
  outcome.decisions = std::move(decisions);
  if (outcome.code == ExitCode::Warning && !job.is_dry_run) {
    log::warn(fmt::format(
        "To get the rejected rows back:  convoy rejects {} --job {}{} > rejects.txt",
        table_word(options), process::shell_word(outcome.first_id), place_words(options)));
  }
  return outcome;
}

run::JobOutcome load(const Options& options) {
  // A slip in an option is named before any input is read.
  load_request(options);
  auto job = job_of(options, "Target");
  if (const auto seconds = options.number("checkpoint-interval", 86400)) {
    job.checkpoint_interval = Seconds(*seconds);
  }
  const auto& operands = options.operands(2, SIZE_MAX);
  std::optional session = log_on(options);
  one_line::Inputs inputs({operands.begin(), operands.end() - 1}, state::Home({}).checkpoints());
  while (true) {
    auto request = load_request(options, inputs);
    const bool may_create = request.creates && !job.is_dry_run && !options.has("print-script");
    SettledLoad load;
    try {
      load = may_create ? plan_and_create(*session, request)
                        : SettledLoad{one_line::plan_load(*session, request)};
    } catch (const sniff::OpenQuestions& open) {
      throw all_questions(open, options, inputs, *session);
    }
    if (options.has("print-script")) {
      print_script(std::move(load.plan), request, inputs);
      return {ExitCode::Done};
    }
    session.reset();
    if (!may_create) inputs.forget_paths();
    auto plan = std::exchange(load.plan, {load.plan.table, load.plan.creates});
    auto outcome = run_plan(options, job, std::move(plan), std::move(request), inputs);
    if (!may_create || outcome.code <= ExitCode::Warning || outcome.is_resumable) return outcome;
    if (load.plan.creates) drop_new_table(options, load);
    if (load.plan.creates || launch::stop_request() || !has_lost_table(options, load, outcome)) {
      return outcome;
    }
    log::warn(
        fmt::format("note: {} was dropped before this load could begin, so the load starts over",
                    load.plan.table.describe()));
    inputs.rewind();
    session.emplace(log_on(options));
  }
}

ExitCode load_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  return options ? with_report(*options, [&] { return load(*options); }) : ExitCode::Done;
}

}  // namespace

Tool load_tool() {
  auto options = load_options();
  options.insert(
      options.end(),
      {{"dry-run", nullptr,
        "Take every row through the table, list the rejects, and change nothing"},
       {"checkpoint-interval,z", "SECONDS", "Commit this often, and not only at the end"}});
  return {
      "load",
      "",
      "Load CSV, JSON, Parquet, Arrow or Excel files into a table",
      "FILE... TABLE [OPTION]...",
      "Reads the files through, works out how they are written, says what it found, and loads "
      "them. Where a file leaves something open, nothing is loaded, and the option that settles it "
      "is named. A FILE may have wildcards, may be compressed or an archive, may be an s3://, "
      "http:// or https:// address, or may be - for standard input.\n"
      "Rows that the table cannot take go to TABLE_et, or to TABLE_uv if their key is to blame, "
      "and "
      "the rest is loaded. If the load is interrupted, the same command resumes it.",
      with_one_line_options(std::move(options)),
      {{"Make a table from a file",
        "convoy load sales.csv sales --create --db postgresql://localhost/shop"},
       {"Insert new rows and update the others, by the primary key",
        "convoy load 'day-*.csv.gz' sales --mode upsert"},
       {"See what would be rejected", "convoy load sales.csv sales --dry-run"},
       {"Load what a Windows spreadsheet has saved",
        "convoy load old.csv sales --encoding windows-1252 --date-format DD/MM/YYYY"}},
      load_command};
}

}  // namespace convoy::cli
