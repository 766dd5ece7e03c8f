// tdload.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "coordinator/catalog/execute.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/cli/run_options.h"
#include "coordinator/frontends/one_line/tdload.h"
#include "coordinator/log/console.h"
#include "coordinator/plan/bind/bind_query.h"
#include "coordinator/run/context/log_on.h"
#include "coordinator/sandbox/sandbox.h"
#include "coordinator/script/build.h"
#include "coordinator/script/print.h"
#include "coordinator/script/secrets.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

using Kind = script::Source::Kind;
using Names = std::vector<std::string>;

// A misspelt option must not pass for a variable, least of all --dry-run.
void check_variable(const Invocation& invocation, const std::string& name) {
  if (same_word(name, "RejectExitCode")) return;
  for (const auto& option : invocation.tool->options) {
    const auto known = long_name(option);
    const auto letters = replace_all(known, "-", "");
    const bool is_like =
        starts_with_word(letters, replace_all(replace_all(name, "_", ""), "-", "")) ||
        (name == lower(name) && nearest(name, {known}));
    if (known == lower(known) && is_like) {
      throw usage_failure("tdload has no option --" + name, "did you mean --" + known + "?");
    }
  }
  if (name.find('-') != std::string::npos) {
    throw usage_failure("tdload has no option --" + name, "tdload --help lists them");
  }
}

// Any --Name that is no option sets a variable.
Names take_variables(const Invocation& invocation,
                     std::vector<std::pair<std::string, std::string>>& variables) {
  Names rest;
  const auto& words = invocation.arguments;
  const auto& known = invocation.tool->options;
  const auto value_after = [&](size_t i) {
    const auto* next = i + 1 < words.size() ? &words[i + 1] : nullptr;
    if (next == nullptr || (next->size() > 2 && next->starts_with("--") && is_letter((*next)[2]) &&
                            words[i] != "-p")) {
      throw usage_failure(words[i] + " needs a value");
    }
    return *next;
  };
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const auto name =
        std::string(word.substr(std::min<size_t>(2, word.size()), word.find('=') - 2));
    const auto option = std::ranges::find_if(known, [&](const Option& o) {
      return word.starts_with("--")
                 ? long_name(o) == name
                 : word.size() == 2 &&
                       std::string_view(o.names).ends_with(std::string{',', word[1]});
    });
    const bool has_next = i + 1 < words.size() && word.find('=') == std::string_view::npos;
    if (!word.starts_with("--") || option != known.end() || name == "help") {
      rest.push_back(words[i]);
      if (option != known.end() && option->value != nullptr && has_next && word[0] == '-') {
        rest.push_back(value_after(i++));
      }
      continue;
    }
    check_variable(invocation, name);
    if (std::ranges::any_of(variables,
                            [&](const auto& set) { return same_word(set.first, name); })) {
      throw usage_failure("--" + name + " is given more than once", "give it once");
    }
    if (word.find('=') != std::string_view::npos) {
      variables.emplace_back(name, word.substr(name.size() + 3));
    } else if (same_word(name, "DefaultStagingTable")) {
      variables.emplace_back(name, "Yes");
    } else {
      variables.emplace_back(name, value_after(i++));
    }
    if (!lower(name).ends_with("tdpid") && !script::names_secret(name) &&
        script::is_misplaced_logon(variables.back().second)) {
      throw usage_failure(
          "the value of --" + name +
              " is a URI or a connection string with a password, and none belongs there",
          "name a database with --SourceTdpId or --TargetTdpId");
    }
  }
  return rest;
}

script::Text option_value(const std::string& name, std::string value) {
  return lower(name).ends_with("stmt") ? script::given_sql("--" + name, std::move(value))
                                       : script::given_value("--" + name, std::move(value));
}

// A query's columns go by name if the target has them all, and else by position, as in Teradata.
Names positional_columns(const run::JobOptions& job) {
  const state::Home home(job.folders);
  const auto plan = run::ScriptInput(job.script, home, job.in_sandbox).compile();
  const auto& transfer = std::get<plan::Transfer>(plan.steps[0].work);
  const auto* query = std::get_if<plan::QueryInput>(&transfer.sources[0].input);
  const auto* table = std::get_if<plan::TableOutput>(&transfer.targets[0].output);
  if (query == nullptr || table == nullptr) return {};
  const auto open = [&](const plan::Access& access) {
    auto session = run::log_on(
        {job.in_sandbox ? sandbox::Sandbox(home).start() : access.logon.parameters},
        {access.tenacity.limit, access.tenacity.longest_pause}, {log::warn, job.lock_timeout});
    if (!access.working_database.empty()) {
      catalog::use_database(session, access.working_database, catalog::MissingSchema::Leave);
    }
    return session;
  };
  // One session at a time, so that none is held while a full server is waited for.
  const auto given = [&] {
    auto source = open(query->access);
    return plan::bind_query(source, *query).columns;
  }();
  auto target = open(table->access);
  const auto* inserts = std::get_if<plan::Inserts>(&table->dml);
  const auto described = catalog::require_table(
      target, inserts != nullptr ? inserts->table : std::get<plan::Dml>(table->dml).tables.at(0));
  Names names;
  for (const auto* column : described.insertable_columns()) names.push_back(column->name);
  std::set<const catalog::Column*> named;
  for (const auto& column : given) named.insert(described.find(column.field.name));
  const bool are_known = named.size() == given.size() && !named.contains(nullptr);
  return are_known || given.size() != names.size() ? Names() : names;
}

run::JobOutcome run_tdload(const Options& options, const one_line::TdloadVariables& variables,
                           const Invocation& typed) {
  auto job = job_by_tpt_flags(options);
  const auto& operands = options.operands(0, 1);
  job.name = operands.empty() ? "" : operands[0];
  check_job_name(job.name);
  if (const auto name = variables.get("CharacterSet"); !name.empty()) charset_named(name);
  job.program = typed.command;
  job.arguments = typed.arguments;
  job.identity = std::filesystem::absolute(
                     variables.has("SourceFileName") ? variables.get("SourceFileName") : ".")
                     .string() +
                 variables.get("SourceTable") + variables.get("SourceSelectStmt");
  job.script.values = variables.for_job();
  job.script.set_job("tdload", one_line::tdload_job(variables, {}));
  try {
    const auto columns = variables.has("InsertStmt") ? Names() : positional_columns(job);
    job.script.set_job("tdload", one_line::tdload_job(variables, columns));
  } catch (const Failure&) {
    // The job meets the same trouble, and then reports it as callers expect, or outwaits it.
  }
  if (options.has("print-script")) {
    auto printed = *job.script.job;
    printed.defaults = one_line::without_secrets(job.script.values);
    fmt::print("{}", script::print(printed));
    return {ExitCode::Done};
  }
  for (const auto& note : one_line::tdload_notes(variables)) log::warn("note: " + note);
  return run::run_job(job);
}

ExitCode tdload_command(const Invocation& invocation) {
  std::vector<std::pair<std::string, std::string>> given;
  const auto options =
      Options::parse({invocation.tool, invocation.command, take_variables(invocation, given)});
  if (options && options->has("version")) fmt::print("Convoy Version {}\n", version());
  if (!options || options->has("version")) return ExitCode::Done;
  return with_report(*options, [&] {
    one_line::TdloadVariables variables;
    const bool is_airflow = join(options->operands(0, 1)).starts_with("tdload_job_");
    for (const auto& path : options->all("variable-file")) {
      variables.read(script::read_source(path, Kind::Variables), is_airflow);
    }
    for (const auto& option : invocation.tool->options) {
      const auto name = long_name(option);
      if (name != lower(name) && options->has(name)) {
        variables.set(name, option_value(name, options->text(name)));
      }
    }
    for (auto& [name, value] : given) variables.set(name, option_value(name, std::move(value)));
    return run_tdload(*options, variables, invocation);
  });
}

}  // namespace

Tool tdload_tool() {
  return {
      "",
      "tdload",
      "Move rows between files and tables, by TPT's Easy Loader flags",
      "[OPTION]... [--NAME VALUE]... [JOB_NAME]",
      "Copies a delimited file to a table, a table or query to a table, or a table or query to a "
      "file. Rows are added to those that the table has. --NAME VALUE sets any job variable, such "
      "as "
      "SourceTable, SelectStmt, SourceTdpId, TargetFileName, SourceSkipRows or InsertStmt.\n"
      "Rejected rows leave the exit code at 0, unless --RejectExitCode 4 is given.",
      with_tpt_flags(
          {{"SourceFileName,f", "FILE", "The file to load"},
           {"TargetTable,t", "TABLE", "The table to fill"},
           {"TargetTdpId,h", "HOST", "The target's host[:port][/dbname], or a URI", Takes::Logon},
           {"TargetUserName,u", "ROLE", "The role there"},
           {"TargetUserPassword,p", "PASSWORD", "Its password; other users can see a command line",
            Takes::Logon},
           {"SourceTextDelimiter,d", "TEXT", "What separates fields; a comma by default, or TAB"},
           {"CharacterSet,c", "NAME", "The encoding of the files"},
           {"variable-file,j", "FILE", "A file of job variables, which the command line overrides",
            Takes::Several},
           {"print-script", nullptr, "Print a script that does the same, and run nothing"},
           {"version,v", nullptr, "Print the version"},
           {"TargetAccountId,a", "TEXT", "Accepted, and has no effect"},
           {"keep-script,S", nullptr, "Accepted, and has no effect"},
           {"debug,x", nullptr, "Accepted, and has no effect"}}),
      {{"Load a file", "tdload -f sales.csv -t shop.sales -h db1/warehouse -u loader"},
       {"Copy a table to another server",
        "tdload --SourceTdpId db1/old --SourceTable sales -h db2/new -t sales"},
       {"Run as a scheduler does", "tdload -j variables.txt nightly"}},
      tdload_command};
}

}  // namespace convoy::cli
