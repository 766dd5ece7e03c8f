#include "coordinator/launch/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "common/environment.h"
#include "common/process.h"
#include "common/text.h"

namespace convoy::launch {
namespace {

// What ssh could take for an option, or pass to a ProxyCommand's shell, is no host's name.
bool is_host_name(std::string_view name) {
  return !name.empty() && !name.starts_with('-') && !parse_integer(name) &&
         name.find("@-") == std::string_view::npos &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return is_letter(c) || is_digit(c) ||
                  std::string_view("._-@:").find(c) != std::string_view::npos;
         });
}

Host parse_host(const std::string& word) {
  const size_t bracket = word.rfind(']');
  const size_t colon = word.find(':', bracket == std::string::npos ? 0 : bracket);
  auto name = word.substr(0, colon);
  if (name.ends_with(']') && name.find(':') != std::string::npos) {
    name = replace_all(replace_all(name, "[", ""), "]", "");
  }
  const auto share =
      colon == std::string::npos ? 1 : parse_integer(word.substr(colon + 1)).value_or(0);
  if (!is_host_name(name) || share < 1 || share > 256) {
    throw usage_failure(show_value(word) + " is not a host",
                        "write NAME, USER@NAME or [IPV6], and perhaps :N for its share of the "
                        "workers, up to 256; a port goes in ~/.ssh/config");
  }
  return {name, static_cast<uint32_t>(share)};
}

}  // namespace

uint32_t Cluster::shares() const {
  uint32_t sum = 0;
  for (const auto& host : hosts) sum += host.share;
  return sum;
}

void add_hosts(std::string_view list, std::vector<Host>& hosts) {
  std::istringstream lines(replace_all(replace_all(list, "\u00A0", " "), ",", " "));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) {
      const auto host = parse_host(word);
      const auto known = std::find_if(hosts.begin(), hosts.end(), [&](const Host& other) {
        return same_word(other.name, host.name);
      });
      if (known != hosts.end()) {
        known->share += host.share;
      } else if (hosts.size() < most_workers) {
        hosts.push_back(host);
      } else {
        throw usage_failure(fmt::format("a job has at most {} hosts", most_workers));
      }
    }
  }
}

bool is_in_slurm_allocation() {
  return !environment("SLURM_JOB_ID").empty() && !environment("SLURM_JOB_NODELIST").empty();
}

std::vector<Host> slurm_hosts() {
  const auto output = process::memory_file("");
  process::Process scontrol(
      {.arguments = {"/usr/bin/env", "scontrol", "show", "hostnames",
                     environment("SLURM_JOB_NODELIST")},
       .output = output.get(),
       .errors = output.get(),
       .environment = process::user_environment({environment("PGPASSWORD")})});
  const bool has_listed = scontrol.succeeds();
  const auto text = read_file(process::path_of(output));
  if (!has_listed) {
    throw Failure("the allocation's nodes cannot be listed: " + printable(trim(text)),
                  "--launcher local keeps the job on this machine");
  }
  std::vector<Host> hosts;
  add_hosts(text, hosts);
  return hosts;
}

}  // namespace convoy::launch
