#include "library/job.h"

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/text.h"

namespace convoy::api {
namespace {

using Json = nlohmann::json;

constexpr int wrong_usage = static_cast<int>(ExitCode::Usage);
constexpr int failed = static_cast<int>(ExitCode::Failed);
constexpr const char* told_to_stop = "the job was told to stop";

std::string installed_program() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&installed_program), &library);
  return (std::filesystem::canonical(library.dli_fname).parent_path() / CONVOY_PROGRAM_FROM_LIBRARY)
      .lexically_normal();
}

std::vector<std::string> command_of(const Settings& settings) {
  std::vector<std::string> words{settings.program.empty() ? installed_program() : settings.program,
                                 "run", std::string(library_argument)};
  words.insert(words.end(), settings.options.begin(), settings.options.end());
  if (!settings.name.empty()) words.insert(words.end(), {"-j", settings.name});
  return words;
}

void check_texts(const Json& json, const std::string& name) {
  if (json.is_string() && !is_storable(json.get_ref<const std::string&>())) {
    throw std::invalid_argument(name + " is not UTF-8, or holds a NUL");
  }
  if (!json.is_structured()) return;
  for (const auto& [key, member] : json.items()) check_texts(member, json.is_object() ? key : name);
}

void check_variable_names(const Settings& settings) {
  for (const auto& [name, value] : settings.variables) {
    const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) {
      throw std::invalid_argument(name + " is no name for a job variable");
    }
  }
}

// Adds what the console has to `text`, and passes on its whole lines. False at the console's end.
bool pass_lines(const Descriptor& console, std::string& text,
                const std::function<void(std::string_view)>& on_line) {
  std::array<char, 4096> block{};
  const ssize_t count = ::read(console.get(), block.data(), block.size());
  text.append(block.data(), std::max<ssize_t>(count, 0));
  for (size_t end = text.find('\n'); end != std::string::npos;
       end = text.erase(0, end + 1).find('\n')) {
    if (on_line) on_line(std::string_view(text).substr(0, end));
  }
  return count != 0;
}

std::string why_no_report(std::optional<int> exit_code) {
  // A signal ends a job at once with this code, for as long as it has nothing to undo.
  if (exit_code == failed) return told_to_stop;
  return exit_code ? "the program has ended with exit code " + std::to_string(*exit_code) +
                         " and no result; is it the convoy of this library?"
                   : "the job was killed, or has crashed";
}

}  // namespace

Job::Job(const Settings& settings, Json request, int rows) {
  check_variable_names(settings);
  request["format"] = library_format;
  // Not on the command line, since they may be passwords.
  request["variables"] = settings.variables;
  check_texts(request, "");
  Descriptor console;
  {
    // The child's ends are closed here before anything is sent, so that its death ends the sending.
    auto [lines, output] = make_pipe();
    auto [near_end, far_end] = make_socket_pair();
    process_.emplace(command_of(settings),
                     std::vector{-1, output.get(), output.get(), rows, far_end.get()});
    console = std::move(lines);
    channel_ = LibraryChannel(std::move(near_end));
  }
  channel_.send(request);
  listener_ = std::jthread([this, console = std::move(console), on_line = settings.on_line] {
    listen(console, on_line);
  });
}

// The listener ends with the process.
Job::~Job() {
  if (process_) process_->interrupt();
}

void Job::take_messages() {
  while (auto message = channel_.receive()) {
    if (message->contains("started")) id_ = message->at("started");
    // Trouble in clearing up after a job does not undo what it has reported.
    if (message->contains("result") && report_.is_null()) {
      report_ = std::move(message->at("result"));
    }
    if (!message->contains("progress")) continue;
    const std::lock_guard lock(mutex_);
    checkpointed_ = message->at("progress").at("checkpointed");
    changed_.notify_one();
  }
}

// Until the job ends, though a command that it has started may keep the console open.
void Job::listen(const Descriptor& console, const std::function<void(std::string_view)>& on_line) {
  std::array<pollfd, 3> watched{
      {{console.get(), POLLIN, 0}, {channel_.fd(), POLLIN, 0}, {process_.value().fd(), POLLIN, 0}}};
  auto& [lines, messages, end] = watched;
  for (std::string text; lines.revents != 0 || end.revents == 0;) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (lines.revents != 0 && !pass_lines(console, text, on_line)) lines.fd = -1;
    take_messages();
    if (channel_.is_closed()) messages.fd = -1;
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_one();
}

bool Job::checkpoint(int64_t records) {
  std::unique_lock lock(mutex_);
  if (checkpointed_ < records) {
    lock.unlock();
    channel_.send({{"checkpoint", records}});
    lock.lock();
  }
  changed_.wait(lock, [&] { return has_ended_ || checkpointed_ >= records; });
  return !has_ended_;
}

Result Job::wait() {
  const auto exit_code = process_.value().wait();
  if (listener_.joinable()) listener_.join();
  if (report_.is_null()) throw Error(why_no_report(exit_code), {failed, id_});
  const auto& rows = report_.at("rows");
  const auto count = [&](const char* name) { return rows.value(name, int64_t{0}); };
  Result result{report_.at("exit_code"),
                id_,
                {count("read"), count("applied"), count("rejected"), count("filtered"),
                 count("duplicates"), count("staged")}};
  // Any other code is that of a job that is done, since --reject-exit-code may choose it.
  if (result.exit_code != wrong_usage && result.exit_code != failed) return result;
  const auto& error = report_.at("error");
  throw Error(error.is_string() ? error.get<std::string>() : told_to_stop, result);
}

Result run(const std::string& script_path, const Settings& settings) {
  auto with_script = settings;
  with_script.options.insert(with_script.options.begin(), {"-f", script_path});
  return Job(with_script, Json::object()).wait();
}

}  // namespace convoy::api
