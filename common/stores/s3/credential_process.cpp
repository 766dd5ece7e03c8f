#include "common/stores/s3/credential_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <thread>

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

constexpr Seconds patience{120};

// Messages show neither the command nor anything that it prints, since any of it may be a secret.
Failure failure_of(const std::string& profile, const std::string& problem) {
  return Failure(
      fmt::format("the credential_process of the AWS profile {} {}", printable(profile), problem),
      "run that command by hand, and see what it prints");
}

// A shell in a process group of its own. Destroying it while it runs kills the group.
class Shell {
 public:
  Shell(std::string command, int output) {
    std::vector<char*> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (!is_one_of(text.substr(0, text.find('=')),
                     {"PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"})) {
        environment.push_back(*entry);
      }
    }
    environment.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    // Standard input may be the rows to load.
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    std::string shell = "/bin/sh";
    std::string option = "-c";
    const std::array<char*, 4> arguments{shell.data(), option.data(), command.data(), nullptr};
    const int error = posix_spawn(&pid_, shell.c_str(), &files, &attributes, arguments.data(),
                                  environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = error;
    if (error != 0) throw file_failure(shell, "run");
  }
  Shell(const Shell&) = delete;
  ~Shell() {
    if (has_ended_) return;
    ::kill(-pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  bool has_ended() { return has_ended_ = has_ended_ || ::waitpid(pid_, &status_, WNOHANG) != 0; }
  // As a shell reports it.
  int exit_code() const {
    return WIFSIGNALED(status_) ? 128 + WTERMSIG(status_) : WEXITSTATUS(status_);
  }

 private:
  pid_t pid_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

std::string output_of(const std::string& profile, const std::string& command,
                      const std::function<void()>& while_waiting) {
  const Descriptor output(::memfd_create("credentials", MFD_CLOEXEC));
  if (output.get() < 0) throw file_failure("a file in memory", "make");
  Shell shell(command, output.get());
  for (const auto end = steady_now() + patience; !shell.has_ended();) {
    if (steady_now() > end) {
      throw failure_of(profile, fmt::format("has not ended after {} seconds", patience.count()));
    }
    std::this_thread::sleep_for(Milliseconds(10));
    if (while_waiting) while_waiting();
  }
  if (shell.exit_code() != 0) {
    throw failure_of(profile, fmt::format("exited with code {}", shell.exit_code()));
  }
  return read_file(fmt::format("/proc/self/fd/{}", output.get()));
}

// As in 2031-05-06T07:08:09.123+02:00. With no zone, it is UTC.
std::optional<WallTime> parse_time(const std::string& text) {
  std::tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || is_digit(*rest)) ++rest;
  if (*rest != '\0') rest = ::strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  // The clock's range ends in 2262, and some commands write the year 9999 for "never".
  parts.tm_year = std::clamp(parts.tm_year, 70, 300);
  const Seconds zone(parts.tm_gmtoff);
  return WallClock::from_time_t(::timegm(&parts)) - zone;
}

struct Keys {
  std::string id;
  std::string secret;
  std::string token;
  std::optional<WallTime> expiry;
  WallTime received = WallClock::now();
};

Keys parse_keys(const std::string& profile, const std::string& output) {
  const auto json = nlohmann::json::parse(output, nullptr, false);
  if (!json.is_object() || json.value("Version", nlohmann::json()) != 1) {
    throw failure_of(profile, "did not print JSON with \"Version\": 1");
  }
  const auto text = [&](const char* name) {
    const auto value = json.value(name, nlohmann::json());
    if (!value.is_null() && !value.is_string()) {
      throw failure_of(profile, fmt::format("gave no string as its {}", name));
    }
    return value.is_null() ? "" : value.get<std::string>();
  };
  Keys keys{text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken")};
  if (keys.id.empty() || keys.secret.empty()) {
    throw failure_of(profile, "did not give both AccessKeyId and SecretAccessKey");
  }
  if (const auto expiration = text("Expiration"); !expiration.empty()) {
    keys.expiry = parse_time(expiration);
    if (!keys.expiry) throw failure_of(profile, "gave an Expiration that is not in ISO 8601 form");
    if (*keys.expiry <= keys.received) throw failure_of(profile, "gave keys that have expired");
  }
  return keys;
}

class CredentialProcess {
 public:
  CredentialProcess(std::string profile, std::string command)
      : profile_(std::move(profile)), command_(std::move(command)) {
    run({});
  }

  bool has_given(const S3Access& access) const { return given_secrets_.contains(access.secret); }

  void give(S3Access& access, Renewal renewal, const std::function<void()>& while_waiting) {
    const auto now = WallClock::now();
    if (const auto expiry = keys_.expiry;
        expiry && (renewal == Renewal::Now || now - keys_.received >= *expiry - now)) {
      try {
        run(while_waiting);
      } catch (const Failure&) {
        // The old keys serve until they expire. The next try is halfway there.
        keys_.received = WallClock::now();
        if (keys_.received >= *expiry) throw;
      }
    }
    access.key_id = keys_.id;
    access.secret = keys_.secret;
    access.token = keys_.token;
  }

 private:
  void run(const std::function<void()>& while_waiting) {
    keys_ = parse_keys(profile_, output_of(profile_, command_, while_waiting));
    given_secrets_.insert(keys_.secret);
  }

  std::string profile_;
  std::string command_;
  Keys keys_;
  std::set<std::string> given_secrets_;
};

// A job's plan holds many copies of an access, and one run of the command serves them all.
std::mutex processes_mutex;
std::map<std::string, CredentialProcess> processes;  // By command.

}  // namespace

void use_credential_process(S3Access& access, const std::string& profile,
                            const std::string& command) {
  const std::lock_guard lock(processes_mutex);
  processes.try_emplace(command, profile, command)
      .first->second.give(access, Renewal::IfHalfSpent, {});
}

void renew_credentials(S3Access& access, Renewal renewal,
                       const std::function<void()>& while_waiting) {
  const std::lock_guard lock(processes_mutex);
  for (auto& [command, process] : processes) {
    if (process.has_given(access)) return process.give(access, renewal, while_waiting);
  }
}

}  // namespace convoy::s3
