#include "coordinator/cli/one_line.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "common/formats/output_names.h"
#include "common/pg/quote.h"
#include "coordinator/cli/cluster_options.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/log/console.h"
#include "coordinator/plan/layout/character_set.h"
#include "coordinator/sandbox/sandbox.h"
#include "coordinator/survey/layout.h"

namespace convoy::cli {
namespace {

// It must not take the place of a script or of data, which variables may name too.
void check_report_path(const Options& options) {
  const auto path = options.text("report");
  std::error_code missing;
  if (is_stream(path) || !std::filesystem::is_regular_file(path, missing)) return;
  const auto mentions =
      std::ranges::count_if(options.invocation().arguments, [&](const std::string& word) {
        return std::filesystem::equivalent(
            word.starts_with('-') ? word.substr(word.find('=') + 1) : word, path, missing);
      });
  std::string start(12, '\0');
  start.resize(File(path, O_RDONLY).read(start.data(), start.size()));
  if (mentions > 1 || (!start.empty() && start != "{\n  \"format\"" && !path.ends_with(".json"))) {
    throw usage_failure(printable(path) + " is no earlier report, and --report would overwrite it",
                        "name another file");
  }
}

}  // namespace

std::vector<Option> with_job_options(std::vector<Option> options) {
  options.insert(options.begin(), db_option);
  options.insert(
      options.end(),
      {{"print-script", nullptr, "Print the job script that does the same, and run nothing"},
       report_option,
       sandbox_option,
       {"job,j", "NAME", "The job's name, for its log and for steering it"},
       {"verbose", nullptr, "On a terminal too, print all the lines that tbuild would"}});
  return with_cluster_options(std::move(options));
}

std::string tdp_id_of(const Options& options) {
  auto text = options.text("db");
  if (text.empty() || text.find("://") != std::string::npos ||
      text.find('=') != std::string::npos) {
    return text;
  }
  return "dbname='" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

pg::Connection log_on(const Options& options) {
  const state::Home home({});
  if (options.has("sandbox")) return pg::Connection({sandbox::Sandbox(home).start()});
  plan::Attributes attributes(plan::OperatorType::Ddl);
  attributes.set({{"TdpId", {}}, script::Value{{{tdp_id_of(options), {}}}}});
  plan::Access access;
  try {
    access = plan::compile_access(attributes, {home.wallet()});
  } catch (const Failure&) {
    throw usage_failure(
        "--db cannot be read",
        "write postgresql://user@host:port/dbname; in a password, write / and @ as %2F and %40");
  }
  try {
    return pg::Connection(access.logon);
  } catch (pg::Error& error) {
    if (!options.has("db")) {
      error.hint = "name the database with --db postgresql://user@host/dbname, or try --sandbox";
    }
    throw;
  }
}

sql::TableName table_of(const Options& options, const std::string& text) {
  std::error_code ignored;
  if (text.empty() || (text.find_first_of("./") != std::string::npos &&
                       std::filesystem::is_regular_file(text, ignored))) {
    throw options.misuse(show_value(text) + " is a file, where the table's name should be");
  }
  return compose::table_named(text);
}

std::string charset_of(const Options& options) {
  try {
    return options.has("encoding") ? plan::iconv_name(options.text("encoding")) : "";
  } catch (const Failure&) {
    throw options.misuse(
        "--encoding takes UTF-8, UTF-16, windows-1252 or another name that iconv -l lists");
  }
}

std::string delimiter_of(const Options& options) {
  const auto text = options.text("delimiter");
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos) {
    throw options.misuse("--delimiter takes one or more characters, or tab");
  }
  if (same_word(text, "none")) return std::string(survey::no_delimiter);
  return is_one_of(text, {"tab", "\\t"}) ? "\t" : text;
}

script::SourcePtr generated_source(std::string name, std::string text, script::Source::Kind kind) {
  return std::make_shared<const script::Source>(
      script::Source{std::move(name), std::move(text), kind});
}

run::JobOptions job_of(const Options& options, std::string script, const std::string& role) {
  using Kind = script::Source::Kind;
  const auto& invocation = options.invocation();
  run::JobOptions job{
      .script = {.generated = generated_source(invocation.command, std::move(script), Kind::Script),
                 .own_variables = {generated_source(
                     "--db",
                     fmt::format("{}TdpId = {}", role, pg::quote_literal(tdp_id_of(options))),
                     Kind::Variables)},
                 .reads_global_variables = false},
      .name = options.text("job"),
      .in_sandbox = options.has("sandbox"),
      .cluster = cluster_of(options),
      .program = invocation.command,
      .arguments = invocation.arguments,
      .is_brief = log::on_terminal() && !options.has("verbose"),
      .sums_up = run::SumsUp::Always};
  check_job_name(job.name);
  return job;
}

ExitCode with_report(const Options& options, const std::function<run::JobOutcome()>& work) {
  if (!options.has("report")) return work().code;
  check_report_path(options);
  // Opened first, so that a wrong path stops the job and a stale report is never taken for its own.
  std::optional<File> report;
  try {
    report.emplace(options.text("report"),
                   O_WRONLY | O_CREAT | (is_stream(options.text("report")) ? O_APPEND : O_TRUNC),
                   0666);
  } catch (const Failure& failure) {
    throw usage_failure(failure.what());
  }
  run::JobOutcome outcome;
  try {
    outcome = work();
  } catch (const Failure& failure) {
    report->write(run::report_of(
        {.code = failure.code, .is_rehearsal = options.has("dry-run"), .failure = failure}));
    throw;
  }
  try {
    report->write(run::report_of(outcome));
  } catch (const Failure& failure) {
    // A caller that saw a failure would run the job again.
    log::print(fmt::format("note: the report is incomplete: {}", failure.what()));
  }
  return outcome.code;
}

}  // namespace convoy::cli
