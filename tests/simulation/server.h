#pragma once

#include <map>
#include <set>

#include "common/pg/ledger.h"
#include "coordinator/schedule/events.h"
#include "tests/simulation/timeline.h"

namespace convoy::simulation {

// Each split holds one good row, with this key, and perhaps a bad one.
struct InputSplit {
  Split split;
  uint64_t key = 0;
  bool has_reject = false;
};
using Input = std::map<SplitId, InputSplit>;

// Safeguards can be taken away, to show that the simulation notices.
struct Safeguards {
  bool fence = true;
  bool ledger_key = true;
};

// PostgreSQL as the scheduler depends on it: transactions, unique keys, and an unlogged table.
class Server {
 public:
  using SessionId = uint64_t;
  enum class Outcome : uint8_t { Done, Waits, SessionLost, KeyConflict, LedgerConflict };

  Server(const Input& input, bool keyed, Safeguards safeguards)
      : input_(&input), keyed_(keyed), safeguards_(safeguards) {}

  // Fences, and returns the new attempt's lock.
  uint64_t begin_attempt();
  schedule::Prepared read_ledger(bool discards_staged);
  std::optional<SessionId> log_on(uint64_t attempt_lock);
  Outcome write(SessionId id, const Split& written, Path path, Counts& counts);
  Outcome apply_staged(SessionId id, const Split& partition, Counts& counts);
  bool commit(SessionId id);
  void end_session(SessionId id) { sessions_.erase(id); }
  void crash();

  bool has_waiting_session() const;
  const std::set<SplitId>& target() const { return target_; }
  const std::set<SplitId>& violations() const { return violations_; }

 private:
  struct Transaction {
    std::vector<pg::LedgerEntry> ledger;
    std::vector<SplitId> rows;
    std::vector<SplitId> staged;
    std::vector<SplitId> violations;
    bool waits = false;
  };

  Outcome check_ledger_key(SessionId id, SplitId split) const;
  template <class Rows>
  bool has_key(const Rows& rows, SplitId split) const;

  const Input* input_;
  bool keyed_;
  Safeguards safeguards_;
  uint64_t attempt_lock_ = 0;
  SessionId last_session_ = 0;
  std::map<SessionId, Transaction> sessions_;
  std::vector<pg::LedgerEntry> ledger_;
  std::set<SplitId> target_;
  std::set<SplitId> violations_;
  std::multiset<SplitId> work_table_;
};

}  // namespace convoy::simulation
