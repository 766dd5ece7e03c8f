#include "coordinator/plan/values/char_width.h"

#include <algorithm>

#include "common/formats/field_layout.h"
#include "common/text.h"

namespace convoy::plan {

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

void unite_widths(Column& column, const Column& other) {
  const int64_t widest = std::max(column.width, other.width);
  const auto fits = [&](const Column& side) {
    return side.width > 0 || (side.width == 0 && side.least_length >= widest);
  };
  column.width = fits(column) && fits(other) ? widest : Column::uneven;
  column.least_length = std::min(column.least_length, other.least_length);
}

}  // namespace convoy::plan
