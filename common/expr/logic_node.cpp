// The operations that look at an operand only in the rows that need it. So a condition can guard a
// conversion that would fail.
#include "common/expr/node.h"

namespace convoy::expr {
namespace {

using Kind = Datum::Kind;

class LogicNode final : public Node {
 public:
  LogicNode(Operation operation, Nodes operands, RowNumber capacity)
      : operation_(operation), operands_(std::move(operands)), results_(capacity) {}

  ColumnView evaluate(Frame& frame, Selection rows) override {
    open_.assign(rows.begin(), rows.end());
    switch (operation_) {
      case Operation::IsNull: test_for_null(frame); break;
      case Operation::Coalesce: coalesce(frame); break;
      case Operation::Case: choose(frame); break;
      default: connect(frame, operation_ == Operation::And);
    }
    return ColumnView(results_.data());
  }

 private:
  // Evaluates the operand for the open rows, and closes those for which `decide` returns true.
  template <class Decide>
  void narrow(Frame& frame, Node& operand, Decide decide) {
    if (open_.empty()) return;
    const auto column = operand.evaluate(frame, open_);
    size_t kept = 0;
    for (const RowNumber row : open_) {
      open_[kept] = row;
      kept += decide(row, column[row]) ? 0 : 1;
    }
    open_.resize(kept);
  }

  void test_for_null(Frame& frame) {
    narrow(frame, *operands_[0], [&](RowNumber row, Datum value) {
      results_[row] = value.is(Kind::Refused) ? value : Datum::boolean(value.is(Kind::Null));
      return true;
    });
  }

  void coalesce(Frame& frame) {
    for (const auto& operand : operands_) {
      narrow(frame, *operand, [&](RowNumber row, Datum value) {
        results_[row] = value;
        return !value.is(Kind::Null);
      });
    }
  }

  void connect(Frame& frame, bool is_and) {
    for (const RowNumber row : open_) results_[row] = Datum::boolean(is_and);
    for (const auto& operand : operands_) {
      narrow(frame, *operand, [&](RowNumber row, Datum value) {
        if (value.is(Kind::Boolean) && value.is_true() == is_and) return false;
        results_[row] = value;
        return !value.is(Kind::Null);
      });
    }
  }

  void choose(Frame& frame) {
    for (size_t i = 0; i + 1 < operands_.size(); i += 2) {
      chosen_.clear();
      narrow(frame, *operands_[i], [&](RowNumber row, Datum condition) {
        results_[row] = condition;
        if (condition.is_true()) chosen_.push_back(row);
        return condition.is_true() || condition.is(Kind::Refused);
      });
      take(frame, *operands_[i + 1], chosen_);
    }
    take(frame, *operands_.back(), open_);
  }

  void take(Frame& frame, Node& operand, Selection rows) {
    if (rows.empty()) return;
    const auto column = operand.evaluate(frame, rows);
    for (const RowNumber row : rows) results_[row] = column[row];
  }

  Operation operation_;
  Nodes operands_;
  std::vector<Datum> results_;
  std::vector<RowNumber> open_;  // The rows whose result is not yet settled.
  std::vector<RowNumber> chosen_;
};

}  // namespace

NodePointer logic_node(const Expression& expression, Nodes operands, const Rules& rules) {
  if (expression.operation != Operation::Not) {
    return std::make_unique<LogicNode>(expression.operation, std::move(operands), rules.capacity);
  }
  return strict<1>(std::move(operands), rules,
                   [](Row, Datum condition) { return Datum::boolean(!condition.is_true()); });
}

}  // namespace convoy::expr
