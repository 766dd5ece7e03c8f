#include "coordinator/plan/values/padding.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "common/formats/field_layout.h"
#include "coordinator/sql/clauses.h"
#include "coordinator/sql/endings.h"

namespace convoy::plan {
namespace {

// 0 unless the value is a CHAR(n).
int64_t width_of(const Expression& value, const Columns& columns);

int64_t least_length(const Expression& value) {
  if (value.operation == Operation::Null) return std::numeric_limits<int64_t>::max();
  return value.operation == Operation::Literal ? static_cast<int64_t>(count_characters(value.text))
                                               : 0;
}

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
    const int64_t width = operand.operation == Operation::Literal ? least_length(operand)
                                                                  : width_of(operand, columns);
    if (width == 0) return 0;
    sum += width;
  }
  return sum;
}

int64_t width_of_choice(const Expression& value, const Columns& columns) {
  int64_t widest = 0;
  int64_t shortest = std::numeric_limits<int64_t>::max();
  for (const size_t i : ending_operands(value)) {
    const int64_t width = width_of(value.operands[i], columns);
    widest = std::max(widest, width);
    shortest = std::min(shortest, std::max(width, least_length(value.operands[i])));
  }
  return shortest >= widest ? widest : 0;
}

int64_t width_of(const Expression& value, const Columns& columns) {
  switch (value.operation) {
    case Operation::Field: return std::max<int64_t>(columns.at(value.index).width, 0);
    case Operation::Pad: return value.length;
    case Operation::Check: return plan::width_of(value.type);
    case Operation::Concat: return width_of_joined(value, columns);
    case Operation::NullIf:
    case Operation::Case: return width_of_choice(value, columns);
    default: return 0;
  }
}

bool lacks_padding(const Expression& value, const Columns& columns) {
  if (value.operation == Operation::Field) return columns.at(value.index).width != 0;
  return std::ranges::any_of(ending_operands(value),
                             [&](size_t i) { return lacks_padding(value.operands[i], columns); });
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

int64_t width_of(const ValueType& type) {
  return type.name.starts_with("character(") ? type.modifier - 4 : 0;
}

void measure(const Expression& value, const Columns& columns, Column& derived) {
  derived.width = width_of(value, columns);
  if (derived.width == 0 && lacks_padding(value, columns)) derived.width = Column::uneven;
  derived.least_length = least_length(value);
}

void unite_widths(Column& column, const Column& other) {
  const int64_t widest = std::max(column.width, other.width);
  const auto fits = [&](const Column& side) {
    return side.width > 0 || (side.width == 0 && side.least_length >= widest);
  };
  column.width = fits(column) && fits(other) ? widest : Column::uneven;
  column.least_length = std::min(column.least_length, other.least_length);
}

bool is_char(const Expression& value, const Columns& columns) {
  if (value.operation == Operation::Field) return columns.at(value.index).has_padding();
  return width_of(value, columns) > 0 || std::ranges::any_of(ending_operands(value), [&](size_t i) {
           return is_char(value.operands[i], columns);
         });
}

Expression with_padding(Expression value, const Columns& columns) {
  const auto* field = value.operation == Operation::Field ? &columns.at(value.index) : nullptr;
  if (field != nullptr && field->width == Column::uneven) {
    throw Failure(
        fmt::format("the padding of {} counts here, but its width differs from row to row",
                    field->field.name),
        "TRIM it, or CAST it to a CHAR(n)");
  }
  const int64_t width = value.operation == Operation::Concat ? 0 : width_of(value, columns);
  // A query's CHAR has its blanks already, and this keeps them from being trimmed.
  if (width > 0 || (field != nullptr && field->is_padded)) {
    return {.operation = Operation::Pad, .operands = {std::move(value)}, .length = width};
  }
  for (const size_t i : ending_operands(value)) {
    value.operands[i] = with_padding(std::move(value.operands[i]), columns);
  }
  return value;
}

std::set<const sql::Node*> joined_values(sql::Span nodes) {
  std::set<const sql::Node*> values;
  for (size_t i = 0; i < nodes.size(); ++i) {
    values.merge(joined_values(nodes[i].children));
    if (!nodes[i].is("||")) continue;
    const auto before = nodes.first(i);
    for (const auto value : sql::ending_values(before.subspan(sql::start_of_last_sum(before)))) {
      values.insert(value.data());
    }
  }
  return values;
}

}  // namespace convoy::plan
