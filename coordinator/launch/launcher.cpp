#include "coordinator/launch/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "common/environment.h"
#include "common/messages/codec.h"
#include "common/text.h"

namespace convoy::launch {
namespace {

constexpr size_t last_words_bytes = 600;

std::vector<std::string> ssh_arguments(const std::string& host, const std::string& program) {
  auto ssh = environment("CONVOY_SSH");
  if (trim(ssh).empty()) ssh = "ssh";
  // The user's command is a shell's business; the rest is passed through it untouched.
  std::vector<std::string> arguments{"/bin/sh", "-c", "exec " + ssh + " \"$@\"", "sh"};
  const auto first = trim(ssh).substr(0, trim(ssh).find(' '));
  if (first == "ssh" || first.ends_with("/ssh")) {
    arguments.insert(arguments.end(), {"-T", "-oBatchMode=yes", "-oConnectTimeout=10",
                                       "-oServerAliveInterval=5", "-oServerAliveCountMax=4"});
  }
  arguments.insert(arguments.end(), {host, "'" + replace_all(program, "'", "'\\''") + "'"});
  return arguments;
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
          "--cpu-bind=none",
          "--input=all",
          "--job-name=convoy-worker",
          "--",
          program};
}

}  // namespace

WorkerProcess::WorkerProcess(const Bootstrap& bootstrap) {
  start({.arguments = {program_folder() + "/convoy-worker"}}, bootstrap);
}

WorkerProcess::WorkerProcess(const Bootstrap& bootstrap, const Cluster& cluster, const Host& host,
                             const std::vector<std::string>& secrets)
    : errors_(memory_file("")) {
  const auto arguments = cluster.launcher == Launcher::Ssh ? ssh_arguments : srun_arguments;
  auto variables = user_environment(secrets);
  // srun hands them all on, and a worker's logon is complete without these.
  std::erase_if(variables, [](const std::string& entry) { return entry.starts_with("PG"); });
  start({.arguments = arguments(host.name, cluster.worker_path),
         .errors = errors_.get(),
         .environment = std::move(variables)},
        bootstrap);
}

void WorkerProcess::start(Command command, const Bootstrap& bootstrap) {
  const auto bytes = encode(bootstrap);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw file_failure("convoy-worker", "start");
  const Descriptor reading(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  command.input = reading.get();
  process_ = std::make_unique<Process>(command);
  if (::write(lifeline_.get(), bytes.data(), bytes.size()) < 0) {
    throw file_failure("convoy-worker", "start");
  }
}

std::string WorkerProcess::last_words() const {
  if (errors_.get() < 0) return "";
  File file(path_of(errors_), O_RDONLY);
  std::string text(last_words_bytes, '\0');
  const uint64_t size = file.stamp().size;
  text.resize(file.read_at(text.data(), text.size(), size - std::min(size, text.size())));
  std::erase(text, '\r');
  return printable(replace_all(trim(text), "\n", "; "));
}

}  // namespace convoy::launch
