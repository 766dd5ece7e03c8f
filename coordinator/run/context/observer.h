#pragma once

#include <cstdint>
#include <string>

namespace convoy::run {

// How far the running data step is, in records of its input.
struct RecordCounts {
  int64_t read = 0;
  int64_t checkpointed = 0;

  bool operator==(const RecordCounts&) const = default;
};

// Follows a job for the program that has started it. It is called on the job's own thread, and must
// not keep that waiting.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void started(const std::string& job_id) = 0;
  // Called several times a second during a data step.
  virtual void progressed(const RecordCounts& counts) = 0;
  // Asked after each of those calls.
  virtual bool wants_checkpoint() const = 0;
};

}  // namespace convoy::run
