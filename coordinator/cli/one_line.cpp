#include "coordinator/cli/one_line.h"

#include <filesystem>

#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/log/console.h"
#include "coordinator/plan/layout/character_set.h"
#include "coordinator/run/context/log_on.h"
#include "coordinator/sandbox/sandbox.h"
#include "coordinator/script/build.h"
#include "coordinator/sniff/declared.h"

namespace convoy::cli {

std::vector<Option> with_one_line_options(std::vector<Option> options) {
  options.insert(options.begin(), db_option);
  options.insert(
      options.end(),
      {{"print-script", nullptr, "Print the job script that does the same, and run nothing"},
       {"job,j", "NAME", "The job's name, for its log and for controlling it"},
       {"verbose", nullptr, "Print all the lines that tbuild would"}});
  return with_job_options(std::move(options));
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
  const run::Waiting waiting{log::warn, lock_timeout_of(options)};
  if (options.has("sandbox")) return run::log_on({sandbox::Sandbox(home).start()}, {}, waiting);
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
    return run::log_on(access.logon, access.tenacity, waiting);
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
  return one_line::table_named(text);
}

std::string charset_named(const std::string& name) {
  try {
    return plan::iconv_name(name);
  } catch (const Failure&) {
    throw usage_failure("there is no encoding " + show_value(name),
                        "use UTF-8, UTF-16, windows-1252, a Teradata name such as LATIN1252_0A, or "
                        "another name that iconv -l lists");
  }
}

std::string charset_of(const Options& options, const std::string& option) {
  return options.has(option) ? charset_named(options.text(option)) : "";
}

std::string delimiter_of(const Options& options) {
  const auto text = options.text("delimiter");
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos) {
    throw options.misuse("--delimiter takes one or more characters, or tab");
  }
  if (same_word(text, "none")) return std::string(sniff::no_delimiter);
  return is_one_of(text, {"tab", "\\t"}) ? "\t" : text;
}

run::JobOptions job_of(const Options& options, const std::string& role) {
  if (options.has("verbose") && options.has("quiet")) {
    throw options.misuse("--quiet and --verbose cannot go together");
  }
  auto job = job_by(options);
  job.script = {.values = {{role + "TdpId", script::given_value("--db", tdp_id_of(options))}},
                .reads_global_variables = false};
  job.name = options.text("job");
  job.is_brief = !options.has("verbose");
  job.sums_up = run::SumsUp::Always;
  check_job_name(job.name);
  return job;
}

}  // namespace convoy::cli
