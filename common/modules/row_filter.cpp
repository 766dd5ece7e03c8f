#include "common/modules/row_filter.h"

#include <fmt/core.h>

#include "common/pg/error.h"
#include "common/text.h"

namespace convoy {

RowFilter::RowFilter(const FilterPlan& plan, size_t fields)
    : library_(plan.library),
      filter_(library_.find<decltype(convoy_filter_row)>("convoy_filter_row")),
      in_(fields),
      out_(plan.columns),
      row_(plan.columns) {
  std::vector<convoy_attribute> attributes;
  for (const auto& [name, value] : plan.attributes) {
    attributes.push_back({name.c_str(), value.c_str()});
  }
  auto* const close = library_.find<decltype(convoy_filter_close)>("convoy_filter_close");
  void* state = nullptr;
  library_.check(library_.find<decltype(convoy_filter_open)>("convoy_filter_open")(
      &state, attributes.data(), attributes.size(), in_.size(), out_.size(), library_.message()));
  state_.reset(state, close);
}

bool RowFilter::apply(std::span<const Value>& values, std::optional<Cause>& refusal) {
  for (size_t i = 0; i < in_.size(); ++i) in_[i] = {values[i]->data(), values[i]->size()};
  for (size_t i = 0; i < out_.size(); ++i) out_[i] = i < in_.size() ? in_[i] : convoy_value{};
  const int verdict = filter_(state_.get(), in_.data(), out_.data(), library_.message());
  if (verdict != CONVOY_DROP && verdict != CONVOY_REJECT) library_.check(verdict);
  if (verdict == CONVOY_REJECT) refusal = {"", "22000", pg::error_code("22000"), library_.said()};
  if (verdict != CONVOY_OK) return false;
  for (size_t i = 0; i < out_.size(); ++i) {
    row_[i] = out_[i].text == nullptr ? Value() : Value({out_[i].text, out_[i].size});
  }
  values = row_;
  return true;
}

}  // namespace convoy
