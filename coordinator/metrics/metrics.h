#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/messages/split.h"

namespace convoy::metrics {

// What a job has committed.
struct Work {
  Counts rows;  // Of all targets.
  uint64_t bytes = 0;

  Work& operator+=(const Work& other) {
    rows += other.rows;
    bytes += other.bytes;
    return *this;
  }
};

enum class FileOutcome : uint8_t { Loaded, Skipped, SetAside, Changed };

// A job's figures, which it may serve to Prometheus.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // `address` is "PORT" or "HOST:PORT". `workers_up` is called on another thread. Throws Failure.
  void serve(const std::string& address, std::function<size_t()> workers_up);

  // Of the step or pass that is running.
  void set_committed(const Work& work);
  // It has ended, and the next one counts from nothing.
  void carry_over();
  void count_file(FileOutcome outcome);
  // `oldest` is when the first of them was seen, by the steady clock.
  void set_backlog(size_t files, uint64_t bytes, std::optional<Milliseconds> oldest);

 private:
  struct Figures;
  struct Server;

  std::unique_ptr<Figures> figures_;
  std::unique_ptr<Server> server_;
};

}  // namespace convoy::metrics
