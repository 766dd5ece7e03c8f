#pragma once

#include <deque>

#include "worker/operators/target_encoder.h"

namespace convoy {

// Parses a split once, and turns it into batches of bounded size for each of some targets. The plan
// must outlive it.
class Batcher {
 public:
  Batcher(const StepPlan& plan, std::span<const uint32_t> targets, Split split,
          std::shared_ptr<const Buffer> bytes);
  Batcher(const Batcher&) = delete;

  // Nothing after the last. Those of one target come in order.
  std::optional<EncodedBatch> next();

 private:
  Split split_;
  std::shared_ptr<const Buffer> bytes_;
  SplitReader reader_;
  std::deque<EncodedBatch> ready_;
  std::deque<TargetEncoder> targets_;
};

}  // namespace convoy
