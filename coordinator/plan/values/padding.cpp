#include "coordinator/plan/values/padding.h"

#include "common/formats/field_layout.h"

namespace convoy::plan {
namespace {

// 0 unless the value is a CHAR(n).
int64_t width_of(const Expression& value, const Columns& columns) {
  switch (value.operation) {
    case Operation::Field: return columns.at(value.index).width;
    case Operation::NullIf: return width_of(value.operands[0], columns);
    case Operation::Check:
      return value.type.name.starts_with("character(") ? value.type.modifier - 4 : 0;
    default: return 0;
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

Expression with_padding(Expression value, const Columns& columns) {
  if (const int64_t width = width_of(value, columns); width > 0) {
    const Expression blanks{.operation = Operation::Literal, .text = std::string(width, ' ')};
    return {.operation = Operation::Substring,
            .operands = {{Operation::Concat, {std::move(value), blanks}}},
            .index = 1,
            .length = width};
  }
  auto& operands = value.operands;
  const auto pad = [&](size_t i) { operands[i] = with_padding(std::move(operands[i]), columns); };
  switch (value.operation) {
    case Operation::Substring:
    case Operation::TrimLeading:
    case Operation::Replace: pad(0); break;
    case Operation::Concat: pad(operands.size() - 1); break;
    case Operation::Coalesce:
      for (size_t i = 0; i < operands.size(); ++i) pad(i);
      break;
    case Operation::Case:
      for (size_t i = 1; i < operands.size(); i += 2) pad(i);
      if (operands.size() % 2 == 1) pad(operands.size() - 1);
      break;
    default: break;
  }
  return value;
}

}  // namespace convoy::plan
