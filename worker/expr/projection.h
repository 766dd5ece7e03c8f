#pragma once

#include "worker/expr/evaluator.h"
#include "worker/modules/row_filter.h"

namespace convoy {

// Makes a row of a record, by a source's filter, WHERE and select list. The plan must outlive it.
class Projection {
 public:
  explicit Projection(const SourcePlan& plan)
      : condition_(plan.condition),
        keeps_all_(plan.condition.operation == Operation::Literal),
        columns_(plan.columns.begin(), plan.columns.end()),
        row_(plan.columns.size()) {
    if (!plan.filter.library.empty()) filter_.emplace(plan.filter, plan.reader.fields.size());
  }

  bool has_filter() const { return filter_.has_value(); }

  // Replaces the fields by the row, which lives until the next call. False if the record is set
  // aside, or if `refusal` has been set.
  bool apply(std::span<const Value>& values, std::optional<Cause>& refusal) {
    if (filter_ && !filter_->apply(values, refusal)) return false;
    if (!keeps_all_ && (*condition_.evaluate(values, refusal) != truth || refusal)) return false;
    if (columns_.empty()) return true;
    for (size_t i = 0; i < columns_.size() && !refusal; ++i) {
      row_[i] = columns_[i].evaluate(values, refusal);
    }
    values = row_;
    return !refusal;
  }

 private:
  std::optional<RowFilter> filter_;
  Evaluator condition_;
  bool keeps_all_;
  std::vector<Evaluator> columns_;
  std::vector<Value> row_;
};

}  // namespace convoy
