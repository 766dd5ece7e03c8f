#include "worker/operators/batcher.h"

namespace convoy {
namespace {

// A batch is one COPY under one savepoint, and few large ones cost the server least. The targets
// share this, so that memory does not grow with their number.
constexpr size_t batch_bytes = size_t{7} << 20;

}  // namespace

Batcher::Batcher(const StepPlan& plan, std::span<const uint32_t> targets, Split split,
                 std::shared_ptr<const Buffer> bytes)
    : split_(std::move(split)),
      bytes_(std::move(bytes)),
      reader_(plan.sources.at(split_.source), split_, bytes_->view()) {
  for (const uint32_t target : targets) {
    targets_.emplace_back(plan, target, split_, bytes_, reader_.capacity(),
                          batch_bytes / targets.size(), ready_);
  }
}

std::optional<EncodedBatch> Batcher::next() {
  while (ready_.empty() && !targets_.empty()) {
    const bool has_more = reader_.next();
    for (auto& target : targets_) has_more ? target.add(reader_) : target.end_split();
    if (has_more) continue;
    targets_.clear();
    ready_.back().batch.ends_deal = true;
  }
  if (ready_.empty()) return std::nullopt;
  auto batch = std::move(ready_.front());
  ready_.pop_front();
  return batch;
}

}  // namespace convoy
