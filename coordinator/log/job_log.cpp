#include "coordinator/log/job_log.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "common/text.h"
#include "coordinator/log/console.h"
#include "coordinator/script/logon_text.h"

namespace convoy::log {
namespace {

using Json = nlohmann::ordered_json;

constexpr int earlier_parts = 4;

std::string part_path(const std::string& path, int age) {
  return age == 0 ? path : fmt::format("{}.{}", path, age);
}

std::string with_task(const std::string& task, const std::string& text) {
  return task.empty() ? text : task + ": " + text;
}

void read_part(const std::string& path, std::vector<Entry>& entries) {
  std::ifstream file(path);
  if (!file) throw file_failure(path, "open");
  const size_t before = entries.size();
  for (std::string line; std::getline(file, line) && !file.eof();) {
    const auto entry = Json::parse(line, nullptr, false);
    if (!entry.is_object() || !entry.contains("format")) {
      throw Failure(fmt::format("{}:{}: this is not a line of a Convoy log", path,
                                entries.size() - before + 1));
    }
    if (entry["format"] != log_format) {
      throw Failure(path + ": the log was written by a later version of Convoy");
    }
    entries.push_back({entry.value("time", ""), entry.value("job", ""), entry.value("step", ""),
                       entry.value("task", ""), entry.value("log", ""), entry.value("text", ""),
                       entry.value("console", false)});
  }
}

}  // namespace

JobLog::JobLog(const std::string& path, std::string job_id, bool shows_private, uint64_t part_bytes)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND),
      part_bytes_(part_bytes),
      job_id_(std::move(job_id)),
      shows_private_(shows_private) {}

void JobLog::start_part() {
  const auto path = file_.path();
  for (int age = earlier_parts; age > 0; --age) {
    std::rename(part_path(path, age - 1).c_str(), part_path(path, age).c_str());
  }
  file_ = File(path, O_WRONLY | O_CREAT | O_APPEND);
}

void JobLog::write(const std::string& name, const std::string& task, const std::string& text,
                   bool on_console) {
  const Json entry{{"format", log_format},  {"time", timestamp()}, {"job", job_id_},
                   {"step", step_},         {"task", task},        {"log", name},
                   {"console", on_console}, {"text", text}};
  try {
    const auto line = entry.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    bytes_ += line.size();
    if (bytes_ > part_bytes_) {
      bytes_ = line.size();
      start_part();
    }
    file_.write(line);
  } catch (const Failure& failure) {
    // A load is worth more than its log.
    if (!std::exchange(has_failed_, true)) {
      warn(std::string("note: the log is incomplete: ") + failure.what());
    }
  }
}

void JobLog::write_public(const std::string& task, const std::string& private_log,
                          const std::string& text) {
  write(private_log.empty() ? std::string(public_log) : private_log, task,
        script::mask_passwords(with_task(task, text)), true);
}

void JobLog::info(const std::string& text) {
  print(text);
  write_public("", "", text);
}

void JobLog::notice(const std::string& task, const std::string& private_log,
                    const std::string& text) {
  (prints_notices_ ? print : warn)(is_brief_ ? text : with_task(task, text));
  write_public(task, private_log, text);
}

void JobLog::detail(const std::string& task, const std::string& private_log,
                    const std::string& text) {
  if (!is_brief_) print(with_task(task, text));
  write_public(task, private_log, text);
}

void JobLog::notice(const Failure& failure) {
  warn(describe(failure));
  write_public("", "", describe(failure));
}

void JobLog::record(const std::string& private_log, const std::string& task,
                    const std::string& text) {
  if (shows_private_) print(private_log + ": " + text);
  write(private_log, task, script::mask_passwords(text), false);
}

void JobLog::store(const std::string& private_log, const std::string& text) {
  write(private_log, "", text, false);
}

std::vector<Entry> read_log(const std::string& path) {
  std::vector<Entry> entries;
  for (int age = earlier_parts; age >= 0; --age) {
    if (const auto part = part_path(path, age); age == 0 || std::filesystem::exists(part)) {
      read_part(part, entries);
    }
  }
  return entries;
}

std::map<int64_t, std::string> logs_of(const std::string& folder, const std::string& job_name) {
  std::map<int64_t, std::string> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto id = entry.path().stem().string();
    if (entry.path().extension() != ".out" || !id.starts_with(job_name + '-')) continue;
    if (const auto number = parse_integer(id.substr(job_name.size() + 1)); number > 0) {
      logs[number.value_or(0)] = entry.path();
    }
  }
  return logs;
}

void remove_old_logs(const std::string& folder, const std::string& job_name, size_t kept) {
  for (auto logs = logs_of(folder, job_name); logs.size() > kept; logs.erase(logs.begin())) {
    for (int age = 0; age <= earlier_parts; ++age) {
      std::remove(part_path(logs.begin()->second, age).c_str());
    }
  }
}

std::string describe(const Failure& failure) {
  const auto hint = wording_for(console_style().audience, failure.hint);
  return fmt::format("Error: {}{}{}", failure.what(), hint.empty() ? "" : "\nhint: ", hint);
}

std::string timestamp() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  std::tm parts{};
  ::gmtime_r(&now.tv_sec, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}Z", text.data(), now.tv_nsec / 1'000'000);
}

}  // namespace convoy::log
