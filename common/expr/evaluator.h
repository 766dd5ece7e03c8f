#pragma once

#include "common/expr/node.h"

namespace convoy {

// Computes one expression for batch after batch. The expression and the letter cases must outlive
// it.
class Evaluator {
 public:
  Evaluator(const Expression& expression, const expr::Rules& rules);

  // The result lives until the next call, and no longer than the fields.
  ColumnView evaluate(ColumnViews fields, Selection rows);
  // Whether LossyConversions has changed a value on the way to this row's result.
  bool is_cut(RowNumber row) const { return frame_.is_cut[row]; }

 private:
  expr::NodePointer build(const Expression& expression, const expr::Rules& rules);

  Arena constants_;
  expr::Frame frame_;
  expr::NodePointer root_;
};

// Adds the number of each field that it uses.
void collect_fields(const Expression& expression, std::vector<int64_t>& fields);

}  // namespace convoy
