// convoy load.
#include <fmt/core.h>

#include <filesystem>

#include "common/hash.h"
#include "coordinator/cli/load_options.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/cli/rejects_command.h"
#include "coordinator/compose/inputs.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/launch/process.h"
#include "coordinator/launch/stop_signals.h"
#include "coordinator/log/console.h"
#include "coordinator/script/secrets.h"

namespace convoy::cli {
namespace {

// Two loads into one table are different jobs unless they read the same files in the same mode.
std::string identity_of(const compose::LoadPlan& plan, const compose::LoadRequest& request,
                        bool has_pipe) {
  auto text = std::to_string(static_cast<int>(request.mode));
  for (const auto& path : request.paths) text += '\n' + std::filesystem::absolute(path).string();
  for (const auto& feed : plan.feeds) text += has_pipe ? to_hex(feed.group.findings.hash) : "";
  return text;
}

std::string logon_words(const Options& options) {
  if (options.has("sandbox")) return " --sandbox";
  return options.has("db")
             ? " --db " + launch::shell_word(script::without_password(options.text("db")))
             : "";
}

std::string table_word(const Options& options) {
  return launch::shell_word(options.operands(2, SIZE_MAX).back());
}

// A few records may not show what the whole file did, so every decision is spelt out.
std::string replay_command(const Options& options, const compose::LoadPlan& plan,
                           const compose::Feed& feed) {
  auto words = compose::reading_options(plan, feed);
  const bool has_key =
      options.has("mode") && !is_one_of(options.text("mode"), {"append", "replace"});
  for (const std::string name : {"columns", "mode", "key"}) {
    if (options.has(name) && (has_key || name == "columns")) {
      words.insert(words.end(), {"--" + name, name == "mode" ? options.text(name)
                                                             : join(options.all(name), ",")});
    }
  }
  auto command = "convoy load FILE " + table_word(options);
  for (const auto& word : words) command += ' ' + launch::shell_word(word);
  return command + logon_words(options);
}

// Only if nothing has come into it, from this job or another.
void drop_new_table(const Options& options, const compose::LoadPlan& plan) {
  try {
    auto session = log_on(options);
    const auto table = compose::sql_name(plan.table);
    session.begin();
    if (!session
             .run(fmt::format("SET LOCAL lock_timeout = '2s'; LOCK {0}; SELECT FROM {0} LIMIT 1",
                              table))
             .empty()) {
      return;
    }
    session.run("DROP TABLE " + table);
    session.commit();
    log::warn(fmt::format("The new table {} is dropped again.", plan.table.describe()));
  } catch (const Failure& failure) {
    log::warn(
        fmt::format("note: the new table {} is left: {}", plan.table.describe(), failure.what()));
  }
}

run::JobOutcome load(const Options& options) {
  auto request = load_request(options);
  auto job = job_of(options, "", "Target");
  const auto& operands = options.operands(2, SIZE_MAX);
  std::optional session = log_on(options);
  const compose::Inputs inputs({operands.begin(), operands.end() - 1},
                               state::Home({}).checkpoints());
  request.paths = inputs.paths();
  request.declared.supply = inputs.supply();
  auto plan = compose::plan_load(*session, request);
  const auto decisions = compose::describe(plan, request);
  if (options.has("print-script")) {
    if (plan.is_void) {
      throw usage_failure("the input is empty, so there is no layout to write a script for");
    }
    fmt::print(stderr, "{}\n", join(decisions, "\n"));
    fmt::print("{}", compose::load_script(plan, request));
    return {ExitCode::Done};
  }
  for (const auto& line : decisions) {
    log::print(line);
    job.log_entries.emplace_back("CONVOY_SURVEY", line);
  }
  // Made here and not by the job, so that the same command finds the same script when it resumes.
  const bool creates = plan.creates && !job.is_rehearsal;
  // From here on a signal must leave time to drop that table again.
  launch::defer_stop_signals();
  if (creates) session->run(compose::create_table_sql(plan));
  plan.creates &= job.is_rehearsal;
  session.reset();

  job.script.generated = generated_source("convoy load", compose::load_script(plan, request),
                                          script::Source::Kind::Script);
  if (const auto seconds = options.number("checkpoint-interval", 86400)) {
    job.checkpoint_interval = Seconds(*seconds);
  }
  job.identity = identity_of(plan, request, inputs.has_pipe());
  job.expected_records = plan.records;
  for (const auto& feed : plan.feeds) {
    const auto& header = feed.group.layout.header;
    job.log_entries.emplace_back(
        header_log, header_entry(header ? header->text : "", replay_command(options, plan, feed),
                                 feed.group.paths));
  }
  auto outcome = run::run_job(job);
  if (creates && outcome.code > ExitCode::Warning && !outcome.is_resumable) {
    drop_new_table(options, plan);
  }
  if (outcome.code == ExitCode::Warning && !job.is_rehearsal) {
    log::warn(
        fmt::format("To get the rejected rows back:  convoy rejects {} --job {}{} > rejects.txt",
                    table_word(options), launch::shell_word(outcome.id), logon_words(options)));
  }
  return outcome;
}

ExitCode load_command(const Invocation& invocation) {
  log::console_style().audience = Audience::OneLine;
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
      "Load CSV or JSON Lines files into a table",
      "FILE... TABLE [OPTION]...",
      "Reads the files through, works out how they are written, says what it found, and loads "
      "them. Where a file leaves something open, nothing is loaded, and the option that settles it "
      "is named. A FILE may have wildcards, may be packed with gzip, zstd or zip, or may be - for "
      "standard input.\n"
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
