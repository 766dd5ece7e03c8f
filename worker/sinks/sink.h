#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/messages/control.h"
#include "worker/sinks/sessions.h"

namespace convoy {

// Where a consumer puts one target's batches. Those of a split come in order, with none of another
// split between them. Which of these calls it gets follows from the SinkTraits of its kind.
class Sink {
 public:
  using FindOrigins = std::function<std::vector<Origin>(const std::vector<uint64_t>& rows)>;

  virtual ~Sink() = default;
  // Adds to the batch what becomes of its rows, in its counts and its rejects.
  virtual void write(Batch& batch, std::string_view rows, const FindOrigins& find_origins) = 0;
  // After the split's last batch.
  virtual void end_split(const Split& /*split*/, const Counts& /*counts*/) {}
  // Moves the staged rows into the target.
  virtual Written apply(const Counts& /*so_far*/, Partition /*partition*/) { return {}; }
  virtual void before_commit() {}
  // As in Timing, since it was made.
  virtual double seconds_on_wire() const { return 0; }
  // After the last split. Returns the files that are to be published.
  virtual std::vector<Output> finish() { return {}; }
};

// By the table in sink.cpp. Both must outlive it.
std::unique_ptr<Sink> open_sink(const TargetPlan& plan, Sessions& sessions);

}  // namespace convoy
