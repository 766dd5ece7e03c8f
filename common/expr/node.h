#pragma once

// The parts of which an Evaluator is made. Each computes one operation for a whole column.

#include <memory>
#include <vector>

#include "common/batch/column_batch.h"
#include "common/messages/plan.h"

namespace convoy::expr {

// What holds for every node of one expression.
struct Rules {
  Conversions conversions;
  RowNumber capacity = 1;  // Of a batch.
  const LetterCases* letter_cases = nullptr;
};

// The work on one batch.
struct Frame {
  ColumnViews fields;
  Arena arena;
  std::vector<bool> is_cut;  // By row: LossyConversions has changed a value.
};

// What a function of one row can reach.
struct Row {
  Frame* frame;
  RowNumber number;

  Arena& arena() const { return frame->arena; }
  std::string_view text_of(Datum value) const { return frame->arena.text_of(value); }
  Datum new_text(std::string_view text) const { return Datum::of_text(frame->arena.copy(text)); }
  Datum refuse(Cause cause) const { return frame->arena.refuse(std::move(cause)); }
  Datum refuse(const char* sqlstate, std::string message) const;
  void note_cut() const { frame->is_cut[number] = true; }
};

class Node {
 public:
  virtual ~Node() = default;
  // The result lives until the next call.
  virtual ColumnView evaluate(Frame& frame, Selection rows) = 0;
};
using NodePointer = std::unique_ptr<Node>;
using Nodes = std::vector<NodePointer>;

// Calls a function for the rows in which every operand has a value. As on the server, an operand
// that is refused refuses the row even beside a NULL.
template <class Function, size_t... Places>
class StrictNode final : public Node {
 public:
  StrictNode(Function function, Nodes operands, RowNumber capacity)
      : function_(std::move(function)), operands_(std::move(operands)), results_(capacity) {}

  ColumnView evaluate(Frame& frame, Selection rows) override {
    const std::array columns{operands_[Places]->evaluate(frame, rows)...};
    Datum* const results = results_.data();
    for (const RowNumber row : rows) {
      if ((columns[Places][row].is_value() && ...)) [[likely]] {
        results[row] = function_(Row{&frame, row}, columns[Places][row]...);
        continue;
      }
      results[row] = {};
      for (size_t i = columns.size(); i-- > 0;) {
        if (columns[i][row].is(Datum::Kind::Refused)) results[row] = columns[i][row];
      }
    }
    return ColumnView(results);
  }

 private:
  Function function_;
  Nodes operands_;
  std::vector<Datum> results_;
};

template <size_t Count, class Function>
NodePointer strict(Nodes operands, const Rules& rules, Function function) {
  return [&]<size_t... Places>(std::index_sequence<Places...>)->NodePointer {
    return std::make_unique<StrictNode<Function, Places...>>(std::move(function),
                                                             std::move(operands), rules.capacity);
  }
  (std::make_index_sequence<Count>());
}

template <class Function>
NodePointer strict(NodePointer operand, const Rules& rules, Function function) {
  Nodes operands;
  operands.push_back(std::move(operand));
  return strict<1>(std::move(operands), rules, std::move(function));
}

// Each of these is in the file of its name, and takes that family of operations.
NodePointer cast_node(const Expression& expression, Nodes operands, const Rules& rules);
NodePointer comparison_node(const Expression& expression, Nodes operands, const Rules& rules);
NodePointer date_node(const Expression& expression, Nodes operands, const Rules& rules);
NodePointer logic_node(const Expression& expression, Nodes operands, const Rules& rules);
NodePointer number_node(const Expression& expression, Nodes operands, const Rules& rules);
NodePointer text_node(const Expression& expression, Nodes operands, const Rules& rules);

// Makes each operand of an operation on numbers give a Double if the operation is on floats, and
// otherwise an Exact or a LongExact. The NaN and the infinities of a numeric are Doubles too.
void read_as_numbers(const Expression& expression, Nodes& operands, const Rules& rules);
// What blank text is where a number is needed.
Datum blank_number(Row row, Conversions conversions);
// What stands for an exact number beside NaN or an infinity: its sign, or itself if it is one of
// those.
double sign_of(Datum number);
// For text that `is_decimal`.
Datum exact_of(Row row, std::string_view text);

}  // namespace convoy::expr
