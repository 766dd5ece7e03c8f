#pragma once

#include <memory>
#include <optional>
#include <span>

#include "common/convert/value.h"
#include "common/messages/batch.h"
#include "common/modules/library.h"

namespace convoy {

// The operator after VIA, for one split. Calls throw Failure.
class RowFilter {
 public:
  RowFilter(const FilterPlan& plan, size_t fields);

  // Replaces the values by its own, which live until the next call. False if the row is dropped, or
  // if `refusal` has been set.
  bool apply(std::span<const Value>& values, std::optional<Cause>& refusal);

 private:
  Library library_;
  decltype(convoy_filter_row)* filter_;
  std::shared_ptr<void> state_;  // Which closes even a null one.
  std::vector<convoy_value> in_;
  std::vector<convoy_value> out_;
  std::vector<Value> row_;
};

}  // namespace convoy
