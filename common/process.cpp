#include "common/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "common/file.h"
#include "common/text.h"

namespace convoy::process {
namespace {

constexpr int cannot_start = 127;

bool is_inherited(std::string_view entry) {
  const auto starts = {
      "PATH=",       "HOME=",   "LANG=",      "LC_",           "TZ=",           "LD_LIBRARY_PATH=",
      "GCONV_PATH=", "KRB5",    "SSL_CERT_",  "OPENSSL_CONF=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=",
      "ODBC",        "ORACLE_", "TNS_ADMIN=", "NLS_",          "TMPDIR="};
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return entry.starts_with(start); });
}

// Between fork and exec, where only system calls are safe.
[[noreturn]] void become(const Command& command, char* const* arguments, char* const* environment) {
  const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  int target = 0;
  for (const int source : {command.input, command.output, command.errors}) {
    ::dup2(source < 0 ? nothing : source, target++);
  }
  ::close_range(3, ~0U, 0);
  ::setpgid(0, 0);
  if (command.ends_with_parent) ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  ::signal(SIGPIPE, SIG_DFL);
  const auto& account = command.account;
  if (!account || (::chdir("/") == 0 && ::setgroups(0, nullptr) == 0 &&
                   ::setgid(account->group) == 0 && ::setuid(account->user) == 0)) {
    ::execve(arguments[0], arguments, environment);
  }
  ::_exit(cannot_start);
}

}  // namespace

Process::Process(const Command& command) {
  const auto& program = command.arguments.at(0);
  if (::access(program.c_str(), X_OK) != 0) throw file_failure(program, "run");
  std::vector<char*> arguments;
  std::vector<char*> environment;
  for (const auto& argument : command.arguments) {
    arguments.push_back(const_cast<char*>(argument.c_str()));
  }
  if (command.environment) {
    for (const auto& entry : *command.environment) {
      environment.push_back(const_cast<char*>(entry.c_str()));
    }
  }
  for (char** entry = environ; !command.environment && *entry != nullptr; ++entry) {
    if (is_inherited(*entry)) environment.push_back(*entry);
  }
  arguments.push_back(nullptr);
  environment.push_back(nullptr);
  pid_ = ::fork();
  if (pid_ < 0) throw file_failure(program, "start");
  if (pid_ == 0) become(command, arguments.data(), environment.data());
}

Process::~Process() {
  // The child may not have made its group yet.
  if (!status_ && ::kill(-pid_, SIGKILL) != 0) ::kill(pid_, SIGKILL);
  reap(true);
}

std::optional<std::string> Process::reap(bool wait) {
  while (!status_) {
    int status = 0;
    const pid_t ended = ::waitpid(pid_, &status, wait ? 0 : WNOHANG);
    if (ended == 0) return std::nullopt;
    if (ended == pid_ || errno != EINTR) status_ = status;
  }
  const int status = *status_;
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return fmt::format("exited with code {}", WEXITSTATUS(status));
}

bool Process::succeeds() {
  reap(true);
  return status_ == 0;
}

int Process::exit_code() const {
  const int status = status_.value();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool Process::was_killed() const {
  return exit_code() == 128 + SIGKILL || exit_code() == 128 + SIGTERM;
}

std::vector<std::string> shell_for_input() {
  return {"/bin/sh", "-c", R"(convoy_command=$(cat) && exec </dev/null && eval "$convoy_command")"};
}

std::vector<std::string> user_environment(const std::vector<std::string>& secrets) {
  std::vector<std::string> entries;
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    const auto name = entry.substr(0, entry.find('='));
    const bool is_secret =
        std::count(secrets.begin(), secrets.end(), entry.substr(entry.find('=') + 1)) > 0;
    // A poor password is often the same as one of these.
    const bool is_needed = is_one_of(name, {"PGUSER", "PGDATABASE", "PGHOST", "USER", "LOGNAME"});
    if (is_needed || !is_secret) entries.emplace_back(entry);
  }
  return entries;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("_-./:=@%+,").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  if (text.find_first_of("\"$`\\!") == std::string::npos) return '"' + text + '"';
  return single_quoted(text);
}

std::string single_quoted(std::string_view text) {
  return '\'' + replace_all(text, "'", "'\\''") + '\'';
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(::memfd_create("convoy", MFD_CLOEXEC));
  if (::pwrite(file.get(), bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    throw file_failure("a file in memory", "write");
  }
  return file;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

std::string program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace convoy::process
