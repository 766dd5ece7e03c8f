#include "coordinator/plan/values/padding.h"

#include "common/formats/field_layout.h"
#include "coordinator/sql/clauses.h"

namespace convoy::plan {
namespace {

using Values = std::set<const sql::Node*>;

// The operands whose text may end the value.
std::vector<size_t> ending_operands(const Expression& value) {
  const size_t count = value.operands.size();
  std::vector<size_t> places;
  switch (value.operation) {
    case Operation::Substring:
    case Operation::TrimLeading:
    case Operation::NullIf:
    case Operation::Replace: return {0};
    case Operation::Concat: return {count - 1};
    case Operation::Coalesce:
    case Operation::Case:
      for (size_t i = 0; i < count; ++i) {
        if (value.operation == Operation::Coalesce || i % 2 == 1 || i + 1 == count) {
          places.push_back(i);
        }
      }
      return places;
    default: return {};
  }
}

int64_t width_of_joined(const Expression& value, const Columns& columns) {
  if (width_of(value.operands.back(), columns) == 0) return 0;
  int64_t sum = 0;
  for (const auto& operand : value.operands) {
    const int64_t width = operand.operation == Operation::Literal
                              ? static_cast<int64_t>(count_characters(operand.text))
                              : width_of(operand, columns);
    if (width == 0) return 0;
    sum += width;
  }
  return sum;
}

int64_t width_of_choice(const Expression& value, const Columns& columns) {
  std::set<int64_t> widths;
  for (const size_t i : ending_operands(value)) {
    if (value.operands[i].operation != Operation::Null) {
      widths.insert(width_of(value.operands[i], columns));
    }
  }
  return widths.size() == 1 ? *widths.begin() : 0;
}

void add_ending(sql::Span value, Values& values);

void add_results(sql::Span choice, Values& values) {
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < choice.size(); ++i) {
    depth += choice[i].is("CASE") ? 1 : 0;
    if (depth == 1 && choice[i].is_any({"WHEN", "THEN", "ELSE", "END"})) {
      if (start > 0) add_ending(choice.subspan(start, i - start), values);
      start = choice[i].is_any({"THEN", "ELSE"}) ? i + 1 : 0;
    }
    depth -= choice[i].is("END") ? 1 : 0;
  }
}

void add_ending(sql::Span value, Values& values) {
  size_t size = sql::size_of_first_value(value);
  while (size > 0 && size < value.size() && value[size].is("||")) {
    value = value.subspan(size + 1);
    size = sql::size_of_first_value(value);
  }
  // Anything longer is a comparison, a sum or a query.
  if (size == 0 || size < value.size()) return;
  const auto& first = value[0];
  values.insert(&first);
  if (first.is("CASE")) return add_results(value, values);
  if (size == 1 && first.is_parentheses()) return add_ending(first.children, values);
  if (size != 2 || value[1].children.empty()) return;
  const auto arguments = sql::split(value[1].children);
  if (first.is("COALESCE")) {
    for (const auto argument : arguments) add_ending(argument, values);
  } else if (first.is_any({"UPPER", "LOWER", "SUBSTR", "SUBSTRING", "LTRIM", "REPLACE"}) &&
             !arguments[0].empty()) {
    add_ending(sql::split(arguments[0], "FROM")[0], values);
  }
}

}  // namespace

int64_t width_of(const Column& column, RecordFormat format, const std::string& charset) {
  const auto& layout = column.field.layout;
  if (!is_fixed_layout(format) || layout.kind != FieldKind::Char ||
      column.type.kind != TypeKind::Text || column.type.modifier < 0) {
    return 0;
  }
  return std::min<int64_t>(column.type.modifier - 4,
                           static_cast<int64_t>(layout.bytes / in_charset(" ", charset).size()));
}

int64_t width_of(const Expression& value, const Columns& columns) {
  switch (value.operation) {
    case Operation::Field: return columns.at(value.index).width;
    case Operation::Pad: return value.length;
    case Operation::Check: return width_of(value.type);
    case Operation::Concat: return width_of_joined(value, columns);
    case Operation::NullIf:
    case Operation::Case: return width_of_choice(value, columns);
    default: return 0;
  }
}

int64_t width_of(const ValueType& type) {
  return type.name.starts_with("character(") ? type.modifier - 4 : 0;
}

Expression with_padding(Expression value, const Columns& columns) {
  const int64_t width = value.operation == Operation::Concat ? 0 : width_of(value, columns);
  if (width > 0) {
    return {.operation = Operation::Pad, .operands = {std::move(value)}, .length = width};
  }
  // Padded, its operand would no longer equal the other.
  if (value.operation == Operation::NullIf) return value;
  for (const size_t i : ending_operands(value)) {
    value.operands[i] = with_padding(std::move(value.operands[i]), columns);
  }
  return value;
}

Values joined_values(sql::Span nodes) {
  Values values;
  for (size_t i = 0; i < nodes.size(); ++i) {
    values.merge(joined_values(nodes[i].children));
    const auto before = nodes.first(i);
    if (nodes[i].is("||")) add_ending(before.subspan(sql::start_of_last_sum(before)), values);
  }
  return values;
}

}  // namespace convoy::plan
