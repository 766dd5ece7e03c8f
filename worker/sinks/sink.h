#pragma once

#include <functional>
#include <vector>

#include "common/messages/control.h"

namespace convoy {

// Where a consumer puts one target's batches. Those of a split come together and in order.
class Sink {
 public:
  using FindOrigins = std::function<std::vector<Origin>(const std::vector<uint64_t>& rows)>;

  virtual ~Sink() = default;
  // Adds to the batch what becomes of its rows, in its counts and its rejects.
  virtual void write(Batch& batch, std::string_view rows, const FindOrigins& find_origins) = 0;
  // After the split's last batch.
  virtual void end_split(const Split& /*split*/, const Counts& /*counts*/) {}
  virtual void before_commit() {}
  // As in Timing, since it was made.
  virtual double seconds_on_wire() const { return 0; }
  // After the last split. Returns the files that are to be published.
  virtual std::vector<Output> finish() { return {}; }
};

}  // namespace convoy
