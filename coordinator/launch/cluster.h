#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/messages/endpoint.h"

namespace convoy::launch {

enum class Launcher : uint8_t { Local, Ssh, Slurm };

struct Host {
  std::string name;
  uint32_t share = 1;  // Of the workers, against the other hosts'.
};

// Where a job's workers run.
struct Cluster {
  Launcher launcher = Launcher::Local;
  std::vector<Host> hosts;  // Empty if it is local.
  std::string worker_path;  // On those hosts.
  Listening listening;
  std::optional<uint32_t> workers;  // For each data step, whatever it would choose.
  bool has_local_files = false;     // So that a host is of use even if it cannot log on.

  uint32_t shares() const;
};

constexpr uint32_t most_workers = 4096;

// Adds the hosts of a list like "n1,n2:4", split by commas or blanks; '#' starts a comment. A host
// that is named again gains the share. Throws Failure with exit code 8.
void add_hosts(std::string_view list, std::vector<Host>& hosts);

bool is_in_slurm_allocation();
// Its nodes. Throws Failure.
std::vector<Host> slurm_hosts();

}  // namespace convoy::launch
