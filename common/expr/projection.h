#pragma once

#include "common/expr/evaluator.h"
#include "common/modules/row_filter.h"

namespace convoy {

// Makes a row of a record, by a source's filter, WHERE and select list. The plan must outlive it.
class Projection {
 public:
  explicit Projection(const SourcePlan& plan)
      : condition_(plan.condition, plan.conversions),
        keeps_all_(plan.condition.operation == Operation::Literal),
        row_(plan.columns.size()) {
    for (const auto& column : plan.columns) columns_.emplace_back(column, plan.conversions);
    if (!plan.filter.library.empty()) filter_.emplace(plan.filter, plan.reader.fields.size());
  }

  bool has_filter() const { return filter_.has_value(); }
  bool changes_nothing() const { return keeps_all_ && columns_.empty() && !filter_; }
  // How many values of the last row LossyConversions has changed.
  int cut_values() const { return cut_values_; }

  // Replaces the fields by the row, which lives until the next call. False if the record is set
  // aside, or if `refusal` has been set.
  bool apply(std::span<const Value>& values, std::optional<Cause>& refusal) {
    if (filter_ && !filter_->apply(values, refusal)) return false;
    if (!keeps_all_ && (*condition_.evaluate(values, refusal) != truth || refusal)) return false;
    if (columns_.empty()) return true;
    cut_values_ = 0;
    for (size_t i = 0; i < columns_.size() && !refusal; ++i) {
      row_[i] = columns_[i].evaluate(values, refusal);
      if (columns_[i].take_cut()) ++cut_values_;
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
  int cut_values_ = 0;
};

}  // namespace convoy
