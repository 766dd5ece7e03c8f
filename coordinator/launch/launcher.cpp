#include "coordinator/launch/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "common/environment.h"
#include "common/messages/codec.h"
#include "common/pg/error.h"
#include "common/text.h"

namespace convoy::launch {
namespace {

constexpr size_t last_words_bytes = 600;

std::vector<std::string> ssh_arguments(const std::string& host, const std::string& program) {
  auto ssh = environment("CONVOY_SSH");
  if (trim(ssh).empty()) ssh = "ssh";
  // The user's command is a shell's business; the rest is passed through it untouched.
  std::vector<std::string> arguments{"/bin/sh", "-c", "exec env " + ssh + " \"$@\"", "sh"};
  std::string first;
  for (std::istringstream words(ssh); words >> first && first.find('=') != std::string::npos;) {
  }
  if (first == "ssh" || first.ends_with("/ssh")) {
    arguments.insert(arguments.end(), {"-T", "-oBatchMode=yes", "-oConnectTimeout=10",
                                       "-oServerAliveInterval=5", "-oServerAliveCountMax=4"});
  }
  arguments.insert(arguments.end(), {host, process::single_quoted(program)});
  return arguments;
}

// As in a URI or a connection string. Anywhere else, a poor password could be part of any path.
bool holds_secret(std::string_view entry, const std::string& secret) {
  const auto value = entry.substr(entry.find('=') + 1);
  return std::ranges::any_of(
      std::array{':' + secret + '@', '=' + secret, "='" + secret},
      [&](const auto& form) { return value.find(form) != std::string_view::npos; });
}

// A step for each worker, so that one can be replaced alone, whatever the site's defaults.
std::vector<std::string> srun_arguments(const std::string& host, const std::string& program) {
  return {"/usr/bin/env",
          "srun",
          "--nodes=1",
          "--ntasks=1",
          "--ntasks-per-node=1",
          "--nodelist=" + host,
          "--overlap",
          "--no-kill",
          "--kill-on-bad-exit=0",
          "--wait=0",
          "--mpi=none",

          "--input=all",
          "--job-name=convoy-worker",
          "--",
          program};
}

}  // namespace

WorkerProcess::WorkerProcess(const Bootstrap& bootstrap) {
  start({.arguments = {process::program_folder() + "/convoy-worker"}}, bootstrap);
}

WorkerProcess::WorkerProcess(const Bootstrap& bootstrap, const Cluster& cluster, const Host& host,
                             const std::vector<std::string>& secrets)
    : errors_(process::memory_file("")) {
  const auto arguments = cluster.launcher == Launcher::Ssh ? ssh_arguments : srun_arguments;
  auto variables = process::user_environment(secrets);
  // srun hands them all on, and a worker's logon is complete without libpq's.
  std::erase_if(variables, [&](const std::string& entry) {
    const auto holds = [&](const std::string& secret) { return holds_secret(entry, secret); };
    return entry.starts_with("PG") || std::ranges::any_of(secrets, holds);
  });
  start({.arguments = arguments(host.name, cluster.worker_path),
         .errors = errors_.get(),
         .environment = std::move(variables),
         .ends_with_parent = true},
        bootstrap);
}

void WorkerProcess::start(process::Command command, const Bootstrap& bootstrap) {
  // The worker's program is the last word of every launcher's command.
  if (pg::are_error_numbers_hidden()) command.arguments.emplace_back(pg::hide_error_numbers_option);
  const auto bytes = encode(bootstrap);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw file_failure("convoy-worker", "start");
  const Descriptor reading(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  command.input = reading.get();
  process_ = std::make_unique<process::Process>(command);
  if (::write(lifeline_.get(), bytes.data(), bytes.size()) < 0) {
    throw file_failure("convoy-worker", "start");
  }
}

std::string WorkerProcess::last_words() const {
  if (errors_.get() < 0) return "";
  File file(process::path_of(errors_), O_RDONLY);
  std::string text(last_words_bytes, '\0');
  const uint64_t size = file.stamp().size;
  text.resize(file.read_at(text.data(), text.size(), size - std::min(size, text.size())));
  std::erase(text, '\r');
  return printable(replace_all(trim(text), "\n", "; "));
}

}  // namespace convoy::launch
