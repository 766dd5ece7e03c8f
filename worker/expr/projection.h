#pragma once

#include "worker/expr/evaluator.h"

namespace convoy {

// Makes a row of a record, by a source's WHERE and select list. The plan must outlive it.
class Projection {
 public:
  explicit Projection(const SourcePlan& plan)
      : condition_(plan.condition),
        keeps_all_(plan.condition.operation == Operation::Literal),
        columns_(plan.columns.begin(), plan.columns.end()),
        row_(plan.columns.size()) {}

  // Replaces the fields by the row, which lives until the next call. False if the record is set
  // aside, or if `refusal` has been set.
  bool apply(std::span<const Value>& values, std::optional<Cause>& refusal) {
    if (!keeps_all_ && (*condition_.evaluate(values, refusal) != truth || refusal)) return false;
    if (columns_.empty()) return true;
    for (size_t i = 0; i < columns_.size() && !refusal; ++i) {
      row_[i] = columns_[i].evaluate(values, refusal);
    }
    values = row_;
    return !refusal;
  }

 private:
  Evaluator condition_;
  bool keeps_all_;
  std::vector<Evaluator> columns_;
  std::vector<Value> row_;
};

}  // namespace convoy
