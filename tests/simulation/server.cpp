#include "tests/simulation/server.h"

#include <algorithm>
#include <utility>

namespace convoy::simulation {
namespace {

bool holds(const std::vector<pg::LedgerEntry>& ledger, SplitId split) {
  return std::any_of(ledger.begin(), ledger.end(),
                     [&](const auto& entry) { return entry.split.id == split; });
}

}  // namespace

uint64_t Server::begin_attempt() {
  if (safeguards_.fence) sessions_.clear();
  return ++attempt_lock_;
}

schedule::Prepared Server::read_ledger(bool discards_staged) {
  const auto is_staged = [](const auto& entry) { return entry.path == Path::Staged; };
  const auto staged = static_cast<size_t>(std::count_if(ledger_.begin(), ledger_.end(), is_staged));
  uint64_t partitions = 0;
  const bool is_applied = std::ranges::any_of(ledger_, [&](const auto& entry) {
    return is_application(entry.split.id) && ++partitions == entry.split.bytes;
  });
  if (!is_applied && (discards_staged || staged != work_table_.size())) {
    std::erase_if(ledger_, is_staged);
    work_table_.clear();
  }
  schedule::Prepared prepared;
  for (const auto& entry : ledger_) {
    prepared.recorded.push_back(
        schedule::Recorded::of(entry.split, entry.path, entry.counts,
                               std::make_shared<const std::string>(entry.split.path)));
    prepared.counts[0] += entry.counts;
  }
  return prepared;
}

std::optional<Server::SessionId> Server::log_on(uint64_t attempt_lock) {
  if (attempt_lock != attempt_lock_) return std::nullopt;
  sessions_[++last_session_];
  return last_session_;
}

template <class Rows>
bool Server::has_key(const Rows& rows, SplitId split) const {
  return keyed_ && std::any_of(rows.begin(), rows.end(), [&](SplitId row) {
           return input_->at(row).key == input_->at(split).key;
         });
}

Server::Outcome Server::check_ledger_key(SessionId id, SplitId split) const {
  if (!sessions_.contains(id)) return Outcome::SessionLost;
  if (!safeguards_.ledger_key) return Outcome::Done;
  if (holds(ledger_, split) || holds(sessions_.at(id).ledger, split)) {
    return Outcome::LedgerConflict;
  }
  const bool is_open = std::any_of(sessions_.begin(), sessions_.end(), [&](const auto& other) {
    return holds(other.second.ledger, split);
  });
  return is_open ? Outcome::Waits : Outcome::Done;
}

Server::Outcome Server::write(SessionId id, const Split& written, Path path, Counts& counts) {
  const auto split = written.id;
  if (const auto outcome = check_ledger_key(id, split); outcome != Outcome::Done) return outcome;
  auto& transaction = sessions_.at(id);
  if (path == Path::Direct) {
    if (has_key(target_, split) || has_key(transaction.rows, split)) return Outcome::KeyConflict;
    transaction.waits = std::any_of(sessions_.begin(), sessions_.end(), [&](const auto& other) {
      return has_key(other.second.rows, split);
    });
    if (transaction.waits) return Outcome::Waits;
  }
  const auto& input = input_->at(split);
  counts = {.read = input.has_reject ? 2 : 1, .rejected = input.has_reject ? 1 : 0};
  (path == Path::Direct ? counts.applied : counts.staged) = 1;
  (path == Path::Direct ? transaction.rows : transaction.staged).push_back(split);
  transaction.ledger.push_back({.split = written, .path = path, .counts = counts});
  return Outcome::Done;
}

Server::Outcome Server::apply_staged(SessionId id, const Split& partition, Counts& counts) {
  if (const auto outcome = check_ledger_key(id, partition.id); outcome != Outcome::Done) {
    return outcome;
  }
  auto& transaction = sessions_.at(id);
  for (const auto split : work_table_) {
    if (input_->at(split).key % partition.bytes != partition.id.byte_offset) continue;
    const bool is_taken = has_key(target_, split) || has_key(transaction.rows, split);
    (is_taken ? transaction.violations : transaction.rows).push_back(split);
    ++(is_taken ? counts.violations : counts.applied);
    --counts.staged;
  }
  transaction.ledger.push_back({.split = partition, .counts = counts});
  return Outcome::Done;
}

bool Server::commit(SessionId id) {
  if (!sessions_.contains(id)) return false;
  const auto transaction = std::exchange(sessions_.at(id), {});
  for (const auto split : transaction.rows) {
    require(target_.insert(split).second, "a split was committed twice");
  }
  for (const auto split : transaction.violations) {
    require(violations_.insert(split).second, "a violation was committed twice");
  }
  work_table_.insert(transaction.staged.begin(), transaction.staged.end());
  ledger_.insert(ledger_.end(), transaction.ledger.begin(), transaction.ledger.end());
  return true;
}

void Server::crash() {
  sessions_.clear();
  work_table_.clear();
  ++attempt_lock_;
}

bool Server::has_waiting_session() const {
  return std::any_of(sessions_.begin(), sessions_.end(),
                     [](const auto& session) { return session.second.waits; });
}

}  // namespace convoy::simulation
