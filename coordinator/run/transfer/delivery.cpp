#include "coordinator/run/transfer/delivery.h"

#include <algorithm>

#include "common/formats/output_names.h"

namespace convoy::run {
namespace {

// Empty if the store cannot be listed, or may not be.
std::vector<std::string> stale_outputs(const Store& store, const StoreOptions& options,
                                       const WriterPlan& plan, const std::vector<Output>& outputs,
                                       const WhileWaiting& while_waiting) {
  const auto first = output_path(plan, 1, 1);
  const auto pattern =
      std::string(first.begin(), std::ranges::mismatch(first, plan.path).in1) + '*';
  if (first == plan.path || !store.is_pattern(pattern)) return {};
  try {
    const auto there = store.list(pattern, options, while_waiting);
    return stale_parts(plan, outputs, [&](const std::string& path) {
      return std::ranges::binary_search(there, path);
    });
  } catch (const Failure&) {
    return {};
  }
}

}  // namespace

std::vector<std::string> deliver(const StoreOptions& options, const WriterPlan& plan,
                                 std::vector<Output>& outputs, const Publisher& publisher) {
  const auto& store = store_of(plan.path, options);
  for (auto& output : outputs) {
    if (output.publication == Publication::Done) continue;
    store.commit(output, options, publisher);
    output.publication = Publication::Done;
    publisher.store();
  }
  return stale_outputs(store, options, plan, outputs, publisher.while_waiting);
}

}  // namespace convoy::run
