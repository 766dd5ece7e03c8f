#include "common/pg/pooler.h"

namespace convoy::pg {
namespace {

constexpr int rounds = 4;
constexpr Milliseconds queue_patience{300};

// Ends the second client's wait.
struct Verdict {
  bool is_pooled;
};

int64_t backend_of(Connection& client) {
  return client.run("SELECT pg_backend_pid()").front().integer(0);
}

}  // namespace

// Each client asks twice in a row. A pool that reuses its latest session then gives both clients
// the same one, and a pool that goes round gives one client two.
bool is_transaction_pooled(Connection& first,
                           const std::function<Connection(Connection::WhileWaiting)>& connect) {
  const int64_t own = backend_of(first);
  std::optional<Pace> queued;
  int overtakings = 0;
  // A session pool may have nothing left for the second client. A transaction pool would not go on
  // serving the first one ahead of it.
  auto second = connect([&] {
    if (!queued || !queued->due()) return;
    if (backend_of(first) != own) throw Verdict{true};
    if (++overtakings == rounds) throw Verdict{false};
  });
  try {
    queued.emplace(queue_patience);
    const int64_t other = backend_of(second);
    queued.reset();
    for (int round = 0; round < rounds; ++round) {
      if (other == own || backend_of(second) != other) return true;
      if (backend_of(first) != own) return true;
      if (backend_of(first) != own) return true;
      if (backend_of(second) != other) return true;
    }
    return false;
  } catch (const Verdict& verdict) {
    return verdict.is_pooled;
  }
}

}  // namespace convoy::pg
