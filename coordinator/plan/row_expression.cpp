#include "coordinator/plan/row_expression.h"

#include <fmt/core.h>

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/layout/schema.h"
#include "coordinator/plan/values/padding.h"
#include "coordinator/plan/values/worker_value.h"

namespace convoy::plan {
namespace {

using Kind = script::Expression::Kind;

// In the order in which one gives way to the next where the results of a CASE differ.
enum class Yield : uint8_t { Null, Integer, Decimal, Text, Truth };

struct Bound {
  Expression expression;
  Yield yield;
  ValueType type;  // Of a column.

  bool is_number() const { return yield == Yield::Integer || yield == Yield::Decimal; }
};

Yield yield_of(const ValueType& type) {
  if (is_integer(type.kind)) return Yield::Integer;
  return is_number(type.kind) ? Yield::Decimal : Yield::Text;
}

class Binder {
 public:
  explicit Binder(const Columns& columns) : columns_(&columns) {}

  Bound condition(const script::Expression& written) const {
    auto bound = any(written);
    if (bound.yield != Yield::Truth) {
      throw script::error_at(written.text.location(), "expected a condition, such as a comparison");
    }
    return bound;
  }

  Bound value(const script::Expression& written) const {
    auto bound = any(written);
    if (bound.yield == Yield::Truth) {
      throw script::error_at(written.text.location(), "expected a value, not a condition");
    }
    return bound;
  }

 private:
  Bound any(const script::Expression& written) const {
    const auto& text = written.text.value;
    switch (written.kind) {
      case Kind::Column: {
        const size_t index = find_column(written.text, *columns_);
        return {{Operation::Field, {}, text, static_cast<int64_t>(index)},
                yield_of((*columns_)[index].type),
                (*columns_)[index].type};
      }
      case Kind::Number:
        return {{Operation::Literal, {}, text},
                std::all_of(text.begin(), text.end(), is_digit) ? Yield::Integer : Yield::Decimal};
      case Kind::String: return {{Operation::Literal, {}, text}, Yield::Text};
      case Kind::Null:
        return {{}, written.type ? yield_of(value_type_of(*written.type)) : Yield::Null};
      case Kind::Case: return choice(written.operands);
      case Kind::Operation: break;
    }
    if (is_one_of(text, {"AND", "OR", "NOT"})) return logic(text, written.operands);
    if (text.starts_with("IS")) {
      auto test = wrap(Operation::IsNull, value(written.operands[0]).expression);
      return {text == "IS NULL" ? std::move(test) : wrap(Operation::Not, std::move(test)),
              Yield::Truth};
    }
    return operation(text, written.operands);
  }

  Bound logic(const std::string& word, const std::vector<script::Expression>& operands) const {
    Expression result{word == "AND"  ? Operation::And
                      : word == "OR" ? Operation::Or
                                     : Operation::Not};
    for (const auto& operand : operands) result.operands.push_back(condition(operand).expression);
    return {std::move(result), Yield::Truth};
  }

  Bound choice(const std::vector<script::Expression>& operands) const {
    Bound result{{Operation::Case}, Yield::Null};
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool is_result = i % 2 == 1 || i + 1 == operands.size();
      auto operand = is_result ? value(operands[i]) : condition(operands[i]);
      if (is_result) result.yield = std::max(result.yield, operand.yield);
      result.expression.operands.push_back(std::move(operand.expression));
    }
    return result;
  }

  // Text that meets a number is read as one.
  Bound operation(const std::string& sign, const std::vector<script::Expression>& operands) const {
    Expression result{.text = sign};
    bool has_number = false;
    bool is_whole = true;
    ValueType temporal;
    if (operands.size() == 1) result.operands.push_back({Operation::Literal, {}, "0"});
    for (const auto& written : operands) {
      auto operand = value(written);
      if (sign != "||" && operand.type.name.starts_with("interval")) {
        throw script::error_at(written.text.location(),
                               "an interval cannot be compared or computed with here",
                               "do that in SQL");
      }
      if (is_temporal(operand.type.kind)) temporal = operand.type;
      has_number |= operand.is_number();
      is_whole &= operand.yield <= Yield::Integer;
      const bool is_followed = sign == "||" && &written != &operands.back();
      result.operands.push_back(is_followed ? with_padding(std::move(operand.expression), *columns_)
                                            : std::move(operand.expression));
    }
    if (is_one_of(sign, {"+", "-", "*", "/"})) {
      result.operation = Operation::Calculate;
      result.type.kind = is_whole ? TypeKind::Int8 : TypeKind::Numeric;
      return {std::move(result), yield_of({is_whole ? TypeKind::Int8 : TypeKind::Numeric})};
    }
    result.operation = sign == "||" ? Operation::Concat : Operation::Compare;
    result.type = has_number ? ValueType{TypeKind::Numeric} : temporal;
    return {std::move(result), sign == "||" ? Yield::Text : Yield::Truth};
  }

  const Columns* columns_;
};

}  // namespace

size_t find_column(const script::Text& name, const Columns& columns) {
  std::vector<std::string> names;
  for (const auto& column : columns) names.push_back(column.field.name);
  if (const auto index = catalog::match_name(name.value, names)) return *index;
  throw script::error_at(name.location(), fmt::format("the schema has no column {}", name.value),
                         suggest(name.value, names));
}

Expression bind_condition(const script::Expression& condition, const Columns& columns) {
  return Binder(columns).condition(condition).expression;
}

Expression bind_value(const script::Expression& value, const Columns& columns, Column& result) {
  auto bound = Binder(columns).value(value);
  auto& type = result.type;
  if (!result.declared) {
    type =
        bound.is_number() ? ValueType{TypeKind::Numeric, -1, "numeric", true} : result.field.type;
    result.field.type = type;
    return std::move(bound.expression);
  }
  if (!is_number(type.kind)) return std::move(bound.expression);
  if (bound.yield == Yield::Text) {
    throw script::error_at(value.text.location(),
                           fmt::format("column {} is declared as {}, but this value is text",
                                       result.field.name, result.declared->name));
  }
  result.field.type = type;
  if (type.kind == TypeKind::Numeric && type.modifier >= 0) {
    bound.expression = wrap(Operation::Round, std::move(bound.expression));
    bound.expression.index = (type.modifier - 4) & 0x7FF;
  }
  return wrap(Operation::Check, std::move(bound.expression), result.field.name, type);
}

std::string describe(const script::Expression& expression) {
  if (expression.kind == Kind::Column) return lower(expression.text.value);
  auto text = fmt::format("({}:{}", static_cast<int>(expression.kind), expression.text.value);
  for (const auto& operand : expression.operands) text += " " + describe(operand);
  return text + ')';
}

}  // namespace convoy::plan
