#include "common/expr/evaluator.h"

#include <algorithm>

#include "common/pg/error.h"

namespace convoy {
namespace {

using namespace expr;

class FieldNode final : public Node {
 public:
  explicit FieldNode(size_t index) : index_(index) {}
  ColumnView evaluate(Frame& frame, Selection /*rows*/) override { return frame.fields[index_]; }

 private:
  size_t index_;
};

class ConstantNode final : public Node {
 public:
  explicit ConstantNode(Datum value, bool is_cut = false) : value_(value), is_cut_(is_cut) {}

  ColumnView evaluate(Frame& frame, Selection rows) override {
    if (is_cut_) {
      for (const RowNumber row : rows) frame.is_cut[row] = true;
    }
    return ColumnView::constant(value_);
  }

 private:
  Datum value_;
  bool is_cut_;
};

bool has_fields(const Expression& expression) {
  return expression.operation == Operation::Field ||
         std::ranges::any_of(expression.operands, has_fields);
}

auto family_of(Operation operation) {
  using enum Operation;
  switch (operation) {
    case Cast:
    case Format:
    case ColumnFormat: return cast_node;
    case Compare: return comparison_node;
    case And:
    case Or:
    case Not:
    case IsNull:
    case Coalesce:
    case Case: return logic_node;
    case Calculate:
    case Round:
    case Divide:
    case Abs: return number_node;
    case AddDays:
    case SubtractDates:
    case AddMonths:
    case AddSeconds:
    case DateOf:
    case Extract: return date_node;
    default: return text_node;
  }
}

}  // namespace

Datum Row::refuse(const char* sqlstate, std::string message) const {
  return refuse({"", sqlstate, pg::error_code(sqlstate), std::move(message)});
}

Evaluator::Evaluator(const Expression& expression, const Rules& rules)
    : frame_{.is_cut = std::vector<bool>(rules.capacity)}, root_(build(expression, rules)) {
  // What the constants point to must outlast every batch.
  std::swap(constants_, frame_.arena);
}

NodePointer Evaluator::build(const Expression& expression, const Rules& rules) {
  switch (expression.operation) {
    case Operation::Null: return std::make_unique<ConstantNode>(Datum());
    case Operation::Literal:
      return std::make_unique<ConstantNode>(Datum::of_text(frame_.arena.copy(expression.text)));
    case Operation::Field: return std::make_unique<FieldNode>(expression.index);
    default: break;
  }
  Nodes operands;
  for (const auto& operand : expression.operands) operands.push_back(build(operand, rules));
  auto node = family_of(expression.operation)(expression, std::move(operands), rules);
  if (has_fields(expression)) return node;
  const RowNumber only = 0;
  frame_.is_cut[only] = false;
  const auto value = node->evaluate(frame_, {&only, 1})[only];
  return std::make_unique<ConstantNode>(value, frame_.is_cut[only]);
}

ColumnView Evaluator::evaluate(ColumnViews fields, Selection rows) {
  frame_.fields = fields;
  frame_.arena.clear();
  frame_.is_cut.assign(frame_.is_cut.size(), false);
  return root_->evaluate(frame_, rows);
}

void collect_fields(const Expression& expression, std::vector<int64_t>& fields) {
  if (expression.operation == Operation::Field) fields.push_back(expression.index);
  for (const auto& operand : expression.operands) collect_fields(operand, fields);
}

}  // namespace convoy
