#pragma once

#include <deque>
#include <memory>

#include "common/transport/sequence.h"
#include "tests/simulation/server.h"

namespace convoy::simulation {

class Worker;

// What the simulated processes share.
struct World {
  Timeline timeline;
  Input input;
  std::map<uint32_t, uint64_t> damage;  // The offset at which a file cannot be read on.
  const schedule::Settings* settings = nullptr;
  std::optional<Server> server;
  std::map<std::string, std::weak_ptr<Worker>> consumers;  // By endpoint.
};

// A worker process, as far as the scheduler can tell. It may die, or freeze and go on much later
// as a zombie, with whatever it had been told to do.
class Worker : public std::enable_shared_from_this<Worker> {
 public:
  using Listener = std::function<void(const Report&)>;

  Worker(World& world, std::string name, Listener listener)
      : world_(&world), name_(std::move(name)), listener_(std::move(listener)) {}

  void start();
  void send(const Order& order);
  void die();
  void freeze(Milliseconds duration) { thaws_at_ = world_->timeline.now() + duration; }
  bool is_dead() const { return is_dead_; }
  bool is_frozen() const { return world_->timeline.now() < thaws_at_; }

 private:
  // Not if the worker has died or its attempt has ended; and not before it thaws.
  void later(Milliseconds delay, bool within_attempt, const std::function<void()>& work);
  void report(Report::Body body);
  void ping();
  void obey(const Order& order);
  void begin(uint64_t attempt, const Begin& begin);
  void end_attempt();
  void cut();
  void produce(const Deal& deal);
  void arrive(const Deal& deal);
  void consume();
  bool write(const Deal& deal, Written& written);
  void commit();

  World* world_;
  std::string name_;
  Listener listener_;
  Sequence sequence_;
  Channel inward_;
  Channel outward_;
  bool is_dead_ = false;
  Milliseconds thaws_at_{0};

  uint64_t attempt_ = 0;  // 0 between attempts.
  Path path_ = Path::Direct;
  std::optional<Server::SessionId> session_;
  SplitId next_split_;
  std::set<SplitId> held_;
  uint64_t attempt_lock_ = 0;
  std::map<uint64_t, Deal> arrived_;  // By number.
  uint64_t next_deal_ = 0;
  bool is_consuming_ = false;
  std::vector<Output> file_;  // One for each split written.
};

}  // namespace convoy::simulation
