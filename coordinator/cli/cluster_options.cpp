#include "coordinator/cli/cluster_options.h"

#include <fmt/core.h>

#include <sstream>

#include "common/process.h"
#include "common/text.h"
#include "common/transport/addresses.h"
#include "coordinator/script/source.h"

namespace convoy::cli {
namespace {

using launch::Launcher;

std::vector<launch::Host> named_hosts(const Options& options) {
  std::vector<launch::Host> hosts;
  for (const auto& list : options.all("hosts")) launch::add_hosts(list, hosts);
  for (const auto& path : options.all("hostfile")) {
    const auto file = script::read_source(path, script::Source::Kind::Variables);
    std::istringstream lines(replace_all(replace_all(file->text, "\r\n", "\n"), "\r", "\n"));
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
      try {
        launch::add_hosts(line, hosts);
      } catch (const Failure& failure) {
        throw usage_failure(fmt::format("{}:{}: {}", printable(path), number, failure.what()),
                            failure.hint);
      }
    }
  }
  if (hosts.empty() && (options.has("hosts") || options.has("hostfile"))) {
    throw options.misuse("--hosts or --hostfile names no host");
  }
  return hosts;
}

Launcher launcher_of(const Options& options, bool has_hosts) {
  const auto name = options.text("launcher");
  if (!options.has("launcher")) {
    if (has_hosts) return Launcher::Ssh;
    return launch::is_in_slurm_allocation() && !options.has("sandbox") ? Launcher::Slurm
                                                                       : Launcher::Local;
  }
  if (name == "local") return Launcher::Local;
  if (name != "ssh" && name != "slurm" && name != "srun") {
    throw options.misuse("--launcher takes local, ssh or slurm");
  }
  if (!launch::is_in_slurm_allocation() && (name != "ssh" || !has_hosts)) {
    throw options.misuse(name == "ssh"
                             ? "--launcher ssh needs --hosts or --hostfile"
                             : "--launcher slurm needs an allocation, from sbatch or salloc");
  }
  return name == "ssh" ? Launcher::Ssh : Launcher::Slurm;
}

Listening listening_of(const Options& options) {
  Listening listening;
  try {
    if (options.has("listen")) listening.address = resolve_address(options.text("listen"));
  } catch (const Failure& failure) {
    throw options.misuse(
        fmt::format("--listen takes an address of this machine; {}", failure.what()));
  }
  if (listening.address == "0.0.0.0" || listening.address == "::") listening.address.clear();
  if (!options.has("ports")) return listening;
  const auto range = options.text("ports");
  const size_t dash = range.find('-');
  const auto first = parse_integer(range.substr(0, dash)).value_or(0);
  const auto last = parse_integer(range.substr(dash + 1)).value_or(0);
  if (first < 1 || last < first || last > 65535) {
    throw options.misuse("--ports takes a range, such as 7000-7099");
  }
  listening.first_port = static_cast<uint16_t>(first);
  listening.last_port = static_cast<uint16_t>(last);
  return listening;
}

}  // namespace

std::vector<Option> with_cluster_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"hosts", "n1,n2:4", "Start workers on these hosts by ssh; n2 gets four shares of them",
        Takes::Several},
       {"hostfile", "FILE", "The same, from a file with a host on each line", Takes::Several},
       {"launcher", "local|ssh|slurm",
        "How to start workers; by default slurm inside an allocation"},
       {"workers", "N", "How many workers a data step has; by default its size decides"},
       {"worker-path", "PATH", "Where convoy-worker is on the hosts, if not as on this one"},
       {"listen", "ADDRESS", "The one address of this machine that workers are to use"},
       {"ports", "FIRST-LAST", "The TCP ports that the job may listen on, on every host"}});
  return options;
}

launch::Cluster cluster_of(const Options& options) {
  launch::Cluster cluster{.hosts = named_hosts(options),
                          .worker_path = options.has("worker-path")
                                             ? options.text("worker-path")
                                             : process::program_folder() + "/convoy-worker",
                          .listening = listening_of(options),
                          .workers = options.number("workers", launch::most_workers)};
  if (cluster.workers == 0) cluster.workers.reset();
  if (cluster.worker_path.empty() || cluster.worker_path.starts_with('-')) {
    throw options.misuse("--worker-path takes a path");
  }
  cluster.launcher = launcher_of(options, !cluster.hosts.empty());
  if (cluster.launcher == Launcher::Local) {
    cluster.hosts.clear();
  } else if (options.has("sandbox")) {
    throw options.misuse("other hosts cannot reach the server of --sandbox");
  } else if (cluster.hosts.empty()) {
    cluster.hosts = launch::slurm_hosts();
  }
  return cluster;
}

}  // namespace convoy::cli
