#include "coordinator/plan/fields.h"

#include <fmt/core.h>

#include "coordinator/catalog/catalog.h"

namespace convoy::plan {

Fields::Fields(const std::vector<SchemaField>& schema, const std::vector<Selected>& selected) {
  for (const auto& field : schema) {
    places_.push_back(names_.size());
    names_.push_back(field.name);
    types_.push_back(field.type);
  }
  if (selected.empty()) return;
  const auto all = std::exchange(names_, {});
  places_.clear();
  for (const auto& [name, field] : selected) {
    const auto place = catalog::match_name(field.value, all);
    if (!place) {
      throw script::error_at(field.location(),
                             fmt::format("the schema has no column {}", field.value),
                             suggest(field.value, all));
    }
    names_.push_back(name.value);
    places_.push_back(*place);
  }
}

std::optional<size_t> Fields::find(const std::string& name) const {
  const auto index = catalog::match_name(name, names_);
  return index ? std::optional(places_[*index]) : std::nullopt;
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
