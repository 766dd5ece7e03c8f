// convoy rejects.
#include "coordinator/cli/rejects_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "common/charset.h"
#include "common/formats/field_layout.h"
#include "common/hash.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/error_rows.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"
#include "coordinator/run/context/own_tables.h"

namespace convoy::cli {
namespace {

using Json = nlohmann::json;

// A header, and the command that loads records like those under it.
using Reading = std::pair<std::string, std::string>;

// What a job's log says of its input. All is empty if the log is gone.
struct JobNotes {
  std::string first_id;
  std::string charset;
  bool is_binary = false;
  std::map<std::string, Reading> readings;  // By the hash of a file's name.
};

std::string mark_of(const std::string& printable_path) {
  return to_hex(hash_bytes(printable_path)).substr(0, 12);
}

JobNotes notes_of(const Options& options, const std::string& id) {
  const auto path = state::Home({.logs = options.text("log-directory")}).logs() + "/" + id + ".out";
  JobNotes notes;
  if (id.find('/') != std::string::npos || !std::filesystem::exists(path)) return notes;
  for (const auto& entry : log::read_log(path)) {
    if (entry.log == run::first_id_log) notes.first_id = entry.text;
    if (entry.log == run::charset_log) {
      notes.is_binary = entry.text == run::binary_records;
      notes.charset = notes.is_binary ? "" : entry.text;
    }
    if (entry.log != header_log) continue;
    const auto json = Json::parse(entry.text);
    for (const auto& file : json.at("files")) {
      notes.readings[file] = {json.at("header"), json.at("replay")};
    }
  }
  return notes;
}

// TABLE is the target, or one of its error tables.
std::vector<std::string> error_tables_of(pg::Connection& session, const std::string& name) {
  const auto table = catalog::require_table(session, compose::table_named(name));
  if (run::is_error_table(table)) return {table.sql()};
  std::vector<std::string> tables;
  for (const auto* ending : {"_et", "_uv"}) {
    const auto relation = run::place_own_table(session, std::nullopt, table, ending);
    if (run::is_error_table(relation)) tables.push_back(relation.sql());
  }
  return tables;
}

// The one that was asked for or else the latest, and those that began or resumed the same run.
std::vector<std::string> jobs_of(const Options& options, pg::Connection& session,
                                 const std::string& rows) {
  std::vector<std::string> all;
  for (const auto& row : session.run(
           fmt::format("SELECT job FROM ({}) AS bad GROUP BY job ORDER BY min(age)", rows))) {
    all.push_back(row.text(0));
  }
  if (all.empty()) return all;
  const auto wanted = options.has("job") ? options.text("job") : all[0];
  const auto first_id = notes_of(options, wanted).first_id;
  if (first_id.empty() && std::ranges::count(all, wanted) == 0) {
    all.resize(std::min<size_t>(all.size(), 10));
    throw usage_failure("no job " + wanted + " has rejects there",
                        "the latest that have are " + join(all));
  }
  const auto number_of = [](const std::string& id) {
    return parse_integer(id.substr(id.rfind('-') + 1));
  };
  std::erase_if(all, [&](const std::string& id) {
    return id != wanted && (first_id.empty() || number_of(id) < number_of(first_id) ||
                            notes_of(options, id).first_id != first_id);
  });
  return all;
}

Reading reading_of(const JobNotes& notes, const pg::Result& files) {
  std::set<Reading> readings;
  for (const auto& file : files) {
    const auto found = notes.readings.find(mark_of(file.text(0)));
    readings.insert(found == notes.readings.end() ? Reading() : found->second);
  }
  if (readings.size() > 1) {
    throw usage_failure("the rejects come from files that are laid out differently",
                        "take those of one file at a time, as in --from " + files.front().text(0));
  }
  return readings.empty() ? Reading() : *readings.begin();
}

void write_records(const Options& options, FILE* out) {
  const auto& name = options.operands(1, 1)[0];
  auto session = log_on(options);
  session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const auto tables = error_tables_of(session, name);
  const auto rows = tables.empty() ? "" : catalog::error_rows_sql(session, tables);
  const auto jobs = tables.empty() ? tables : jobs_of(options, session, rows);
  if (jobs.empty()) return log::print("There are no such rejects.");
  const auto chosen = fmt::format(
      "({}) AS bad WHERE job = ANY ({}) AND {}", rows, pg::quote_literal(pg::array_of(jobs)),
      options.has("from") ? "file = " + pg::quote_literal(options.text("from")) : "true");
  const auto notes = notes_of(options, jobs[0]);
  const auto& charset = notes.charset;
  const auto line_end = notes.is_binary ? "" : in_charset("\n", charset);
  const auto put = [&](const std::string& bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), out);
  };
  const auto [header, replay] =
      reading_of(notes, session.run("SELECT DISTINCT file FROM " + chosen));
  if (!header.empty()) put(in_charset(header, charset) + line_end);
  // A row that several statements have refused is in the tables once for each.
  session.run(
      fmt::format("DECLARE records CURSOR FOR SELECT DISTINCT file COLLATE \"C\", line, record "
                  "FROM {} ORDER BY 1, 2",
                  chosen));
  int64_t count = 0;
  for (auto page = session.run("FETCH 100 FROM records"); !page.empty();
       page = session.run("FETCH 100 FROM records")) {
    for (const auto& row : page) put(row.bytes(2) + line_end);
    count += std::ssize(page);
  }
  if (std::fflush(out) != 0 || std::ferror(out) != 0) {
    throw file_failure("standard output", "write");
  }
  log::print(
      fmt::format("{} of job {}{}", log::counted(count, "rejected record"), join(jobs),
                  notes.first_id.empty() ? "; its log is not here, so they have no header" : ""));
  if (!replay.empty()) log::print("To load them once they are mended:  " + replay);
}

ExitCode rejects_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  // Standard output is for the records alone.
  const std::unique_ptr<FILE, int (*)(FILE*)> out(::fdopen(::dup(STDOUT_FILENO), "w"), std::fclose);
  if (!out) throw file_failure("standard output", "write");
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  write_records(*options, out.get());
  return ExitCode::Done;
}

}  // namespace

std::string header_entry(const std::string& header, const std::string& replay_command,
                         const std::vector<std::string>& paths) {
  Json entry{{"header", header}, {"replay", replay_command}, {"files", Json::array()}};
  for (const auto& path : paths) entry["files"].push_back(mark_of(printable(path)));
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Tool rejects_tool() {
  return {
      "rejects",
      "",
      "Print a job's rejected records as its file had them",
      "TABLE [OPTION]...",
      "Prints the records in TABLE's error tables in input order, byte for byte, under the header "
      "that convoy load found. Mend them, and load them with the command that it names. TABLE may "
      "also be an error table "
      "itself. The error tables are not changed.",
      {db_option,
       {"job,j", "JOB_ID", "The job; by default the latest that has rejects"},
       {"from", "FILE", "Only the records of this input file"},
       sandbox_option,
       {"log-directory,L", "FOLDER", "The folder that the job was run with"}},
      {{"Write the latest rejects to a file", "convoy rejects sales > bad.csv"}},
      rejects_command};
}

}  // namespace convoy::cli
