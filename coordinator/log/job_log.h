#pragma once

// A job's console lines and its log, a file of JSON lines. docs/formats.md describes it. Passwords
// in URIs and key=value strings are masked in both.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace convoy::log {

constexpr int log_format = 1;
constexpr std::string_view public_log = "public";

struct Entry {
  std::string time;
  std::string job;
  std::string step;
  std::string task;  // The operator, if it is one's line.
  std::string log;   // Public, or a private log's name.
  std::string text;
  bool on_console = false;
};

class JobLog {
 public:
  // A file that reaches `part_bytes` gives way to a new one, and only the latest few are kept.
  JobLog(const std::string& path, std::string job_id, bool shows_private,
         uint64_t part_bytes = uint64_t{16} << 20);

  void enter_step(std::string name) { step_ = std::move(name); }
  // What the job has done, on standard output and in the public log.
  void info(const std::string& text);
  // A warning or a notice, such as what the job waits for. It goes to the public log, and to
  // standard error even with --quiet.
  void notice(const std::string& text) { notice("", "", text); }
  // The same, as "task: text", and in the task's private log if it has one.
  void notice(const std::string& task, const std::string& private_log, const std::string& text);
  void notice(const Failure& failure);
  // Like `info`, for one of TPT's routine lines.
  void detail(const std::string& text) { detail("", "", text); }
  void detail(const std::string& task, const std::string& private_log, const std::string& text);
  // Keeps the routine lines, and the names of operators, off the console.
  void be_brief() { is_brief_ = true; }
  // Notices are what a dry run is asked for, so it has them on standard output.
  void print_notices() { prints_notices_ = true; }
  // In a private log alone.
  void record(const std::string& private_log, const std::string& task, const std::string& text);
  // The same, for data that Convoy reads back. Nothing in it is masked.
  void store(const std::string& private_log, const std::string& text);

  const std::string& job_id() const { return job_id_; }
  const std::string& step() const { return step_; }

 private:
  void start_part();
  void write_public(const std::string& task, const std::string& private_log,
                    const std::string& text);
  void write(const std::string& name, const std::string& task, const std::string& text,
             bool on_console);

  File file_;
  uint64_t part_bytes_;
  uint64_t bytes_ = 0;  // In the file.
  std::string job_id_;
  std::string step_;
  bool shows_private_;
  bool is_brief_ = false;
  bool prints_notices_ = false;
  bool has_failed_ = false;
};

// The paths of the logs of the jobs of this name, by the number in their ids.
std::map<int64_t, std::string> logs_of(const std::string& folder, const std::string& job_name);
// Removes all of those but the latest.
void remove_old_logs(const std::string& folder, const std::string& job_name, size_t kept);

// With its earlier parts. Passes over a last line that a killed job left unfinished.
std::vector<Entry> read_log(const std::string& path);

// "Error: ..." and its hint, as the console shows them.
std::string describe(const Failure& failure);
// ISO 8601, in UTC.
std::string timestamp();

}  // namespace convoy::log
