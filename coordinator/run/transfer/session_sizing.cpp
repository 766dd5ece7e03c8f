#include "coordinator/run/transfer/session_sizing.h"

#include <fmt/core.h>
#include <thread>

namespace convoy::run {
namespace {

// Less than this does not pay for a session.
constexpr uint64_t bytes_per_session = uint64_t{8} << 20;
// To find and change a row costs the server many times more than to add one.
constexpr uint64_t bytes_per_update_session = uint64_t{512} << 10;

}  // namespace

void choose_sessions(const plan::Transfer& transfer, uint64_t bytes, const launch::Cluster& cluster,
                     schedule::Settings& settings) {
  // The server's cores cannot be seen from here, so this machine's stand in for them.
  const uint32_t cores = std::max(std::thread::hardware_concurrency(), 2U);
  uint32_t asked = 1;
  uint64_t least_bytes = bytes_per_session;
  std::optional<uint32_t> most;
  for (const auto& target : transfer.targets) {
    if (const auto* table = std::get_if<plan::TableOutput>(&target.output)) {
      if (target.logger.type == plan::OperatorType::Update) least_bytes = bytes_per_update_session;
      asked = std::max({asked, target.instances, table->min_sessions});
      settings.min_sessions = std::max(settings.min_sessions, table->min_sessions);
      if (table->max_sessions) {
        most = std::min(most.value_or(*table->max_sessions), *table->max_sessions);
      }
    }
  }
  const auto worthwhile = static_cast<uint32_t>(std::clamp<uint64_t>(
      bytes / least_bytes, 1, std::max(most ? cores * 2 : std::min(cores, 8U), cluster.shares())));
  settings.most_sessions = settings.needs_one_session() ? 1 : most.value_or(launch::most_workers);
  settings.sessions =
      std::min(cluster.workers.value_or(std::max(worthwhile, asked)), settings.most_sessions);
  settings.min_sessions = std::min(settings.min_sessions, settings.sessions);
  settings.workers = settings.sessions;
}

namespace {

bool may_use_one_session(const plan::Transfer& transfer, const schedule::Settings& usual,
                         const launch::Cluster& cluster) {
  return usual.min_sessions == 1 && transfer.targets[0].instances == 1 &&
         cluster.workers.value_or(1) == 1 && cluster.hosts.empty();
}

}  // namespace

// One session inserts staged rows too, so staging gains nothing but a shorter lock on the table.
bool is_worth_replacing_directly(const plan::Transfer& transfer, uint64_t bytes,
                                 const launch::Cluster& cluster) {
  schedule::Settings usual;
  choose_sessions(transfer, bytes, cluster, usual);
  return bytes >= bytes_per_session && may_use_one_session(transfer, usual, cluster);
}

// One session that builds the indexes afterwards is as fast as about four that keep them up.
bool is_worth_rebuilding_indexes(const plan::Transfer& transfer, uint64_t bytes,
                                 const launch::Cluster& cluster) {
  schedule::Settings usual;
  choose_sessions(transfer, bytes, cluster, usual);
  return bytes >= 4 * bytes_per_session && usual.sessions <= 4 &&
         may_use_one_session(transfer, usual, cluster);
}

void place_workers(launch::WorkerPool& workers, bool needs_here, schedule::Settings& settings) {
  bool needs_each_host = false;
  for (const auto& input : settings.inputs) {
    if (input.host) (*input.host == schedule::here ? needs_here : needs_each_host) = true;
  }
  workers.keep_first_here(needs_here);
  const auto& cluster = workers.cluster();
  settings.workers = cluster.workers.value_or(settings.workers);
  if (!needs_each_host) return;
  settings.workers = std::max(settings.workers,
                              static_cast<uint32_t>(cluster.hosts.size() + (needs_here ? 1 : 0)));
}

Rates::Rates(const plan::Transfer& transfer) {
  for (const auto& target : transfer.targets) {
    if (target.logger.type != plan::OperatorType::Stream) continue;
    const auto& table = std::get<plan::TableOutput>(target.output);
    streams_.push_back({table.pacing.command_id,
                        {table.pacing.rate, table.pacing.periodicity,
                         std::max(std::get<plan::Dml>(table.dml).statements_per_row, 1U)}});
  }
}

schedule::Rate Rates::lowest() const {
  schedule::Rate lowest;
  for (const auto& [name, rate] : streams_) {
    if (rate.statements < lowest.statements) lowest = rate;
  }
  return lowest;
}

void Rates::change(const Request& request) {
  std::vector<std::string> names;
  bool is_known = false;
  for (auto& [name, rate] : streams_) {
    names.push_back(name);
    // Teradata's own default is the operator's name and a number.
    const auto rest = std::string_view(request.operator_id)
                          .substr(std::min(name.size(), request.operator_id.size()));
    const bool has_own_name = std::any_of(streams_.begin(), streams_.end(), [&](const auto& other) {
      return same_word(other.first, request.operator_id);
    });
    if (!starts_with_word(request.operator_id, name) ||
        (!rest.empty() && (has_own_name || !parse_integer(rest)))) {
      continue;
    }
    is_known = true;
    if (request.rate != 0) rate.statements = request.rate;
    if (request.periodicity != 0) rate.periodicity = request.periodicity;
  }
  if (is_known) return;
  throw Failure(names.empty() ? "the job is not running a Stream operator"
                              : fmt::format("the step has no Stream called {}, only {}",
                                            request.operator_id, join(names)));
}

}  // namespace convoy::run
