#include "library/job.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/text.h"

namespace convoy::api {
namespace {

constexpr int wrong_usage = 8;
constexpr int failed = 12;
constexpr int first_free_fd = 16;

std::string installed_program() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&installed_program), &library);
  return (std::filesystem::canonical(library.dli_fname).parent_path() / CONVOY_PROGRAM_FROM_LIBRARY)
      .lexically_normal();
}

std::string path_of(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(checked(::memfd_create("convoy", MFD_CLOEXEC), "make a file"));
  std::ofstream(path_of(file)) << bytes;
  return file;
}

// The child has `files` as its descriptors from 0 on, with /dev/null for each that is negative.
Descriptor start(pid_t& pid, std::vector<std::string> words, const std::vector<int>& files) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)>
      frees_actions(&actions, ::posix_spawn_file_actions_destroy);
  const Descriptor nothing(checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
  // Out of the way of the numbers that they are to have.
  std::vector<Descriptor> copies;
  for (const int file : files) {
    copies.emplace_back(
        checked(::fcntl(file < 0 ? nothing.get() : file, F_DUPFD_CLOEXEC, first_free_fd),
                "copy a descriptor"));
    ::posix_spawn_file_actions_adddup2(&actions, copies.back().get(),
                                       static_cast<int>(copies.size()) - 1);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, static_cast<int>(files.size()));
  // The program's own signals, mask and handlers are no business of the job's.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  errno = ::posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  checked(-errno, ("run " + words[0]).c_str());
  return Descriptor(
      checked(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), "watch a process"));
}

// Whether it exited with code 0.
bool reap(const Descriptor& process) {
  siginfo_t info{};
  while (::waitid(P_PIDFD, process.get(), &info, WEXITED) != 0 && errno == EINTR) {
  }
  return info.si_status == 0;
}

}  // namespace

std::string quoted(std::string_view text) { return '\'' + replace_all(text, "'", "''") + '\''; }

int checked(int result, const char* verb) {
  if (result < 0) {
    throw Error(std::string("cannot ") + verb + ": " + std::generic_category().message(errno),
                {failed});
  }
  return result;
}

Job::Job(const Settings& settings, const std::string& script_path, std::string_view script,
         int channel)
    : program_(settings.program.empty() ? installed_program() : settings.program),
      report_(memory_file("")) {
  // In a file, since they may be passwords.
  std::string assignments;
  for (const auto& [name, value] : settings.variables) {
    const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
    if (!std::ranges::all_of(name, is_plain)) {
      throw std::invalid_argument(name + " is no name for a job variable");
    }
    assignments += name + " = " + api::quoted(value) + '\n';
  }
  if (std::ranges::count(settings.options, "--quiet") > 0) {
    throw std::invalid_argument("--quiet would hide the job's id; its lines go to on_line alone");
  }
  std::vector<std::string> words{
      program_, "run", "-f", script.empty() ? script_path : "/dev/fd/4", "--report", "/dev/fd/6"};
  words.insert(words.end(), settings.options.begin(), settings.options.end());
  words.insert(words.end(), {"-v", "/dev/fd/5"});
  if (!settings.name.empty()) words.insert(words.end(), {"-j", settings.name});
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  Descriptor console(ends[0]);
  const Descriptor output(ends[1]);
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor far_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  pid_t pid = 0;
  process_ = start(pid, std::move(words),
                   {-1, output.get(), output.get(), channel, memory_file(script).get(),
                    memory_file(assignments).get(), report_.get(), far_end.get()});
  // When this program dies, the system closes its end, and so interrupts the job.
  ::fcntl(far_end.get(), F_SETOWN, pid);
  ::fcntl(far_end.get(), F_SETSIG, SIGINT);
  ::fcntl(far_end.get(), F_SETFL, O_ASYNC);
  listener_ = std::jthread([this, console = std::move(console), on_line = settings.on_line] {
    listen(console, on_line);
  });
}

Job::~Job() {
  ::syscall(SYS_pidfd_send_signal, process_.get(), SIGINT, nullptr, 0);
  reap(process_);
}

// Until the job ends, though a command that it has started may keep the console open.
void Job::listen(const Descriptor& console, const std::function<void(std::string_view)>& on_line) {
  constexpr std::string_view id_line = "Job id is ";
  std::string text;
  for (std::array<char, 4096> block{};;) {
    std::array<pollfd, 2> watched{{{console.get(), POLLIN, 0}, {process_.get(), POLLIN, 0}}};
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    const ssize_t count =
        watched[0].revents != 0 ? ::read(console.get(), block.data(), block.size()) : 0;
    if (count == 0) return;
    text.append(block.data(), std::max<ssize_t>(count, 0));
    for (size_t end = text.find('\n'); end != std::string::npos;
         end = text.erase(0, end + 1).find('\n')) {
      const auto line = std::string_view(text).substr(0, end);
      if (on_line) on_line(line);
      const std::lock_guard lock(mutex_);
      if (line.starts_with(id_line) && id_.empty()) {
        id_ = line.substr(id_line.size(), line.rfind(',') - id_line.size());
      }
      if (line.starts_with("Error: ")) last_error_ = line;
    }
  }
}

std::optional<std::string> Job::tell(const std::string& verb) {
  std::unique_lock lock(mutex_);
  const auto id = id_;
  lock.unlock();
  const auto answer = memory_file("");
  pid_t pid = 0;
  if (id.empty() || !reap(start(pid, {program_, "job", id, "JOB", verb}, {-1, answer.get(), -1}))) {
    return std::nullopt;
  }
  return read_file(path_of(answer));
}

bool Job::has_ended() {
  pollfd watched{process_.get(), POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

Result Job::wait() {
  reap(process_);
  if (listener_.joinable()) listener_.join();
  const auto report = nlohmann::json::parse(std::ifstream(path_of(report_)), nullptr, false);
  if (report.is_discarded()) {
    throw Error(last_error_.empty() ? "the job was killed, or has crashed" : last_error_,
                {failed, id_});
  }
  const auto& rows = report.at("rows");
  const auto count = [&](const char* name) { return rows.value(name, int64_t{0}); };
  Result result{report.at("exit_code"),
                id_,
                {count("read"), count("applied"), count("rejected"), count("filtered"),
                 count("duplicates"), count("staged")}};
  // Any other code is that of a job that is done, since --reject-exit-code may choose it.
  if (result.exit_code != wrong_usage && result.exit_code != failed) return result;
  const auto& error = report.at("error");
  throw Error(error.is_string() ? error.get<std::string>() : "the job was told to stop", result);
}

Result run(const std::string& script_path, const Settings& settings) {
  return Job(settings, script_path).wait();
}

}  // namespace convoy::api
