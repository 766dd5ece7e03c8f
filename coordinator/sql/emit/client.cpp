#include "coordinator/sql/emit/client.h"

#include <algorithm>

#include "common/batch/exact.h"
#include "coordinator/sql/emit/worker.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

using Kind = Bound::Kind;

// The type that a value had before it was made to suit another.
const Type& own_type(const Bound& value) {
  return value.is(Kind::Convert) ? own_type(value.operands[0]) : value.type;
}

// What the worker reads both sides of a comparison as.
ValueType compared_type(const Bound& comparison) {
  ValueType type{.name = "bpchar"};
  for (const auto& side : comparison.operands) {
    if (own_type(side).is_number()) return {TypeKind::Numeric};
    if (side.type.is_temporal()) type = side.type.value_type();
  }
  return type;
}

}  // namespace

convoy::Expression to_client(const Bound& tree) {
  const auto& operands = tree.operands;
  switch (tree.kind) {
    case Kind::Null: return {};
    case Kind::Literal: return {Operation::Literal, {}, tree.text};
    case Kind::Field: return {Operation::Field, {}, tree.text, static_cast<int64_t>(tree.index)};
    case Kind::Key: return to_client(operands[0]);
    case Kind::Convert:
      return operands[0].type.is(Type::Kind::Char) && tree.type.is(Type::Kind::Varchar)
                 ? as_varchar(to_client(operands[0]), tree)
                 : to_client(operands[0]);
    default: break;
  }
  const bool has_interval = std::ranges::any_of(
      operands, [](const Bound& operand) { return operand.type.is(Type::Kind::Interval); });
  if (tree.operation == Operation::Null || tree.operation >= Operation::AddDays ||
      (has_interval && tree.operation == Operation::Compare)) {
    throw Error(tree.at,
                has_interval ? "an interval cannot be compared or computed with here"
                             : "only numbers can be computed with here",
                "do that in SQL");
  }
  convoy::Expression code{tree.operation};
  for (const auto& operand : operands) code.operands.push_back(to_client(operand));
  if (tree.operation == Operation::Compare) code.type = compared_type(tree);
  if (tree.sign == "/") {
    const bool is_whole = tree.type.is(Type::Kind::Integer);
    code.operation = Operation::Divide;
    code.length = is_whole ? 0 : needed_decimals;
    code.index =
        static_cast<int64_t>(is_whole ? Rounding::TowardsZero : Rounding::HalfAwayFromZero);
  }
  code.text = tree.sign;
  return code;
}

}  // namespace convoy::sql
