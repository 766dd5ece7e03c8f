#include "coordinator/plan/values/fields.h"

#include <fmt/core.h>

#include "coordinator/catalog/catalog.h"

namespace convoy::plan {

Fields::Fields(Columns columns) : columns_(std::move(columns)) {
  for (const auto& column : columns_) names_.push_back(column.field.name);
}

std::optional<size_t> Fields::find(const std::string& name) const {
  return catalog::match_name(name, names_);
}

size_t Fields::require(const sql::Node& field) const {
  if (const auto place = find(field.text)) return *place;
  throw sql::Error(field.byte_offset, fmt::format("the input has no field {}", field.text),
                   suggest(field.text, names_, "its fields are " + join(names_)));
}

void Fields::check(sql::Span value) const {
  for (const auto* field : fields_in(value)) require(*field);
}

std::vector<const sql::Node*> fields_in(sql::Span value) {
  std::vector<const sql::Node*> fields;
  for (const auto& node : value) {
    if (node.kind == sql::Node::Kind::Field) fields.push_back(&node);
    for (const auto* inner : fields_in(node.children)) fields.push_back(inner);
  }
  return fields;
}

}  // namespace convoy::plan
