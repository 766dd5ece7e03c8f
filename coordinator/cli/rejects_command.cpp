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
#include "common/pg/error_rows.h"
#include "common/pg/quote.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"
#include "coordinator/log/kept_rejects.h"
#include "coordinator/run/context/own_tables.h"

namespace convoy::cli {
namespace {

namespace fs = std::filesystem;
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

std::string log_folder(const Options& options) {
  return state::Home({.logs = options.text("log-directory")}).logs();
}

JobNotes notes_of(const Options& options, const std::string& id) {
  const auto path = log_folder(options) + "/" + id + ".out";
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

// From the job's own log. If that is on another machine, a job that resumed it may have run here.
JobNotes notes_of_run(const Options& options, const std::string& id) {
  if (auto notes = notes_of(options, id); !notes.first_id.empty()) return notes;
  const auto number_of = [](const std::string& job) {
    return parse_integer(job.substr(job.rfind('-') + 1));
  };
  for (const auto& entry : fs::directory_iterator(log_folder(options))) {
    const auto other = entry.path().stem().string();
    if (entry.path().extension() != ".out" || number_of(other) <= number_of(id)) continue;
    try {
      if (auto notes = notes_of(options, other); notes.first_id == id) return notes;
    } catch (const Failure&) {
      continue;  // The folder may hold other people's logs, and files that are no logs.
    }
  }
  return {};
}

// TABLE is the target, or one of its error tables.
std::vector<std::string> error_tables_of(const Options& options, pg::Connection& session,
                                         catalog::Table table) {
  if (run::is_error_table(table)) return {table.sql()};
  if (options.has("work-schema")) {
    table.schema = catalog::require_schema(session, options.text("work-schema"));
  }
  std::vector<std::string> tables;
  for (const auto* ending : {"_et", "_uv"}) {
    const auto relation = run::place_own_table(session, std::nullopt, table, ending);
    if (run::is_error_table(relation) &&
        session.run("SELECT has_table_privilege($1::oid, 'SELECT')", {relation.oid})
            .front()
            .flag(0)) {
      tables.push_back(relation.sql());
    }
  }
  return tables;
}

// A job's rejects, wherever they are.
class Rejects {
 public:
  using Take = std::function<void(const std::string& file, const std::string& record)>;

  Rejects(const Options& options, pg::Connection& session)
      : options_(&options), session_(&session) {
    const auto table =
        catalog::require_table(session, one_line::table_named(options.operands(1, 1)[0]));
    table_ = table.sql();
    database_ = session.run("SELECT current_database()").front().text(0);
    if (const auto tables = error_tables_of(options, session, table); !tables.empty()) {
      rows_ = pg::error_rows_sql(session, tables);
    }
  }

  // Those that have any, the latest first.
  std::vector<std::string> jobs() const {
    std::vector<std::string> jobs;
    if (!rows_.empty()) {
      for (const auto& row : session_->run(
               fmt::format("SELECT job FROM ({}) AS bad GROUP BY job ORDER BY min(age)", rows_))) {
        jobs.push_back(row.text(0));
      }
    }
    const auto time_of = [&](const std::string& id) {
      std::error_code missing;
      return fs::last_write_time(folder_ / (id + ".out"), missing);
    };
    for (const auto& entry : fs::directory_iterator(folder_)) {
      if (entry.path().extension() != log::rejects_ending ||
          !log::has_kept_rejects(entry.path(), database_, table_)) {
        continue;
      }
      const auto id = entry.path().stem().string();
      jobs.insert(std::ranges::find_if(
                      jobs, [&](const auto& other) { return time_of(other) < time_of(id); }),
                  id);
    }
    return jobs;
  }

  // In input order. A row that several statements have refused comes once.
  void read(const std::vector<std::string>& jobs, bool with_records, const Take& take) const {
    // With the slash, the name of an archive stands for its members too.
    const auto from = options_->text("from").empty() ? "" : printable(options_->text("from")) + '/';
    std::vector<std::string> paths;
    for (const auto& id : jobs) {
      const auto path = folder_ / (id + std::string(log::rejects_ending));
      if (id.find('/') == std::string::npos && fs::exists(path)) paths.push_back(path);
    }
    log::read_kept_rejects(paths, database_, table_, [&](const KeptReject& reject) {
      if (from.empty() || (reject.file + '/').starts_with(from)) take(reject.file, reject.record);
    });
    if (rows_.empty()) return;
    session_->run(fmt::format(
        "DECLARE records CURSOR FOR SELECT DISTINCT file COLLATE \"C\", {} FROM ({}) "
        "AS bad WHERE job = ANY ({}) AND {} ORDER BY 1, 2",
        with_records ? "line, record" : "0, ''::bytea", rows_,
        pg::quote_literal(pg::array_of(jobs)),
        from.empty() ? "true"
                     : fmt::format("strpos(file || '/', {}) = 1", pg::quote_literal(from))));
    for (pg::Result page; !(page = session_->run("FETCH 100 FROM records")).empty();) {
      for (const auto& row : page) take(row.text(0), row.bytes(2));
    }
    session_->run("CLOSE records");
  }

 private:
  const Options* options_;
  pg::Connection* session_;
  fs::path folder_ = log_folder(*options_);
  std::string database_;
  std::string table_;
  std::string rows_;  // A query for those in error tables; empty if there is no such table.
};

// The ids under which one run has rejects. That is the id of its first job, but kept rejects and
// the error tables of earlier releases have the ids of the jobs that resumed it too.
std::vector<std::string> jobs_of(const Options& options, std::vector<std::string> all,
                                 const std::string& wanted, const JobNotes& notes) {
  if (notes.first_id.empty() && std::ranges::count(all, wanted) == 0) {
    all.resize(std::min<size_t>(all.size(), 10));
    throw usage_failure(
        "no job " + wanted + " has rejects there",
        "a resumed run goes by the id of its first job; the latest that have rejects are " +
            join(all));
  }
  const auto& first_id = notes.first_id;
  std::erase_if(all, [&](const std::string& id) {
    return id != wanted && id != first_id &&
           (first_id.empty() || notes_of(options, id).first_id != first_id);
  });
  return all;
}

Reading reading_of(const JobNotes& notes, const std::set<std::string>& files) {
  std::set<Reading> readings;
  bool has_stranger = false;
  for (const auto& file : files) {
    const auto found = notes.readings.find(mark_of(file));
    has_stranger |= found == notes.readings.end();
    if (found != notes.readings.end()) readings.insert(found->second);
  }
  // A run that was taken over has rejects under the names that its files had before.
  for (const auto& [file, reading] : notes.readings) {
    if (has_stranger) readings.insert(reading);
  }
  if (readings.size() > 1) {
    throw usage_failure("the rejects come from files that are laid out differently",
                        "take those of one file at a time, as in --from " + *files.begin());
  }
  return readings.empty() ? Reading() : *readings.begin();
}

void write_records(const Options& options, FILE* out) {
  auto session = log_on(options);
  session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const Rejects rejects(options, session);
  const auto all = rejects.jobs();
  if (all.empty()) return log::print("There are no such rejects.");
  const auto wanted = options.has("job") ? options.text("job") : all[0];
  const auto notes = notes_of_run(options, wanted);
  const auto jobs = jobs_of(options, all, wanted, notes);
  if (jobs.empty()) return log::print("There are no such rejects.");
  const auto& charset = notes.charset;
  const auto line_end = notes.is_binary ? "" : in_charset("\n", charset);
  const auto put = [&](const std::string& bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), out);
  };
  std::set<std::string> files;
  rejects.read(jobs, false,
               [&](const std::string& file, const std::string&) { files.insert(file); });
  const auto [header, replay] = reading_of(notes, files);
  if (!header.empty()) put(in_charset(header, charset) + line_end);
  int64_t count = 0;
  rejects.read(jobs, true, [&](const std::string&, const std::string& record) {
    put(record + line_end);
    ++count;
  });
  if (std::fflush(out) != 0 || std::ferror(out) != 0) {
    throw file_failure("standard output", "write");
  }
  log::print(
      fmt::format("{} of job {}{}", log::counted(count, "rejected record"), join(jobs),
                  notes.first_id.empty() ? "; its log is not here, so they have no header" : ""));
  if (!replay.empty()) log::print("To load them once they are fixed:  " + replay);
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
      "that convoy load found. Fix them, and load them with the command that it names. TABLE may "
      "also be an error table "
      "itself. The error tables are not changed.",
      {db_option,
       {"job,j", "JOB_ID", "The job; by default the latest that has rejects"},
       {"from", "FILE", "Only the records of this input file"},
       {"work-schema", "SCHEMA", "The one that the job was run with"},
       sandbox_option,
       {"log-directory,L", "FOLDER", "The folder that the job was run with"}},
      {{"Write the latest rejects to a file", "convoy rejects sales > bad.csv"}},
      rejects_command};
}

}  // namespace convoy::cli
