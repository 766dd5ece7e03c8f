#include "coordinator/plan/values/fields.h"

#include <fmt/core.h>

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/values/char_width.h"

namespace convoy::plan {
namespace {

Type type_of(const Column& column) {
  if (column.field.type.kind != TypeKind::Text) return Type::of(column.field.type);
  int64_t width = column.width;
  for (const auto* type : {&column.field.type, &column.type}) {
    if (width == 0 && column.is_padded) width = width_of(*type);
  }
  if (width == 0) return Type::varchar();
  return {Type::Kind::Char, width == Column::uneven ? Type::any : static_cast<int32_t>(width)};
}

}  // namespace

Fields::Fields(Columns columns) : columns_(std::move(columns)) {
  for (const auto& column : columns_) names_.push_back(column.field.name);
}

std::optional<size_t> Fields::find(const std::string& name) const {
  return catalog::match_name(name, names_);
}

size_t Fields::require(const sql::Token& field) const {
  if (const auto place = find(field.text)) return *place;
  throw sql::Error(field.byte_offset, fmt::format("the input has no field {}", field.text),
                   suggest(field.text, names_, "its fields are " + join(names_)));
}

void Fields::check(sql::Span value) const {
  for (const auto* field : sql::fields_in(value)) require(*field);
}

std::vector<sql::Field> Fields::typed(const sql::Settings& settings) const {
  std::vector<sql::Field> fields;
  for (const auto& column : columns_) {
    auto type = type_of(column);
    type.equality = settings.is_case_specific ? Equality::IgnoresBlanks : Equality::IgnoresCase;
    fields.push_back({column.field.name, std::move(type)});
  }
  return fields;
}

}  // namespace convoy::plan
