#include "coordinator/plan/operators/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "common/text.h"

namespace convoy::plan {
namespace {

std::vector<std::string> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const auto word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.emplace_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return words;
}

bool is_default(const AttributeSpec& spec, const script::Value& value) {
  const auto text = trim(value.items[0].value);
  return !spec.fallback.empty() &&
         (starts_with_word(spec.fallback, text) || starts_with_word(text, spec.fallback));
}

}  // namespace

std::vector<std::string> attribute_names(OperatorType type) {
  std::vector<std::string> names;
  for (const auto& spec : attribute_table()) {
    if (spec.applies_to(type)) names.emplace_back(spec.name);
  }
  return names;
}

const AttributeSpec* Attributes::find(std::string_view name) const {
  for (const auto& candidate : attribute_table()) {
    if (candidate.applies_to(type_) &&
        (same_word(name, candidate.name) || same_word(name, candidate.old_name))) {
      return &candidate;
    }
  }
  return nullptr;
}

const AttributeSpec& Attributes::spec(std::string_view name) const {
  if (const auto* found = find(name)) return *found;
  throw std::logic_error("no attribute " + std::string(name));
}

void Attributes::set(const script::Attribute& attribute) {
  if (!attribute.value) return;
  const auto& items = attribute.value->items;
  const bool empty =
      std::all_of(items.begin(), items.end(), [](const auto& item) { return item.value.empty(); });
  const auto* found = find(attribute.name.value);
  if (found == nullptr) {
    if (!empty) unknown_.push_back(attribute.name.value);
  } else if (empty) {
    values_.erase(found);
  } else {
    values_[found] = *attribute.value;
  }
}

void Attributes::check_value(const AttributeSpec& attribute, const script::Value& value) const {
  using Type = AttributeSpec::Type;
  if (value.items.size() > 1 && attribute.type != Type::List) {
    throw error(attribute.name, "takes one value, not a list");
  }
  if (attribute.type == Type::Count) count(attribute.name);
  if (attribute.type == Type::Switch) is_on(attribute.name);
  if (attribute.type == Type::Choice) choice(attribute.name);
}

std::vector<std::string> Attributes::check() const {
  std::vector<std::string> notes;
  for (const auto& [attribute, value] : values_) {
    if (attribute->effect == AttributeSpec::Effect::Honoured) {
      check_value(*attribute, value);
    } else if (!is_default(*attribute, value)) {
      notes.push_back(fmt::format("{} has no effect. {}", attribute->name, attribute->help));
    }
  }
  for (const auto& name : unknown_) {
    const auto hint = suggest(name, attribute_names(type_));
    notes.push_back(fmt::format("{} is not an attribute of this operator and is ignored{}{}", name,
                                hint.empty() ? "" : "; ", hint));
  }
  return notes;
}

script::Text Attributes::source(std::string_view name) const {
  const auto& attribute = spec(name);
  const auto found = values_.find(&attribute);
  return found == values_.end() ? script::Text(std::string(attribute.fallback), {})
                                : found->second.items[0];
}

std::optional<uint64_t> Attributes::count(std::string_view name) const {
  const auto value = text(name);
  if (value.empty()) return std::nullopt;
  const auto number = parse_integer(trim(value));
  if (!number || *number < 0) throw error(name, "must be a whole number, 0 or more");
  return *number;
}

bool Attributes::is_on(std::string_view name) const {
  const auto value = text(name);
  if (is_one_of(trim(value), {"Y", "Yes", "On", "True"})) return true;
  if (is_one_of(trim(value), {"N", "No", "Off", "False"})) return false;
  throw error(name, "must be 'Yes' or 'No'");
}

std::string Attributes::choice(std::string_view name) const {
  const auto value = std::string(trim(text(name)));
  const auto choices = words_of(spec(name).choices, " ");
  // Y and N stand for the first choice that starts so.
  for (const auto& candidate : choices) {
    if (same_word(candidate, value) ||
        (!value.empty() && value.size() <= 2 && starts_with_word(candidate, value))) {
      return candidate;
    }
  }
  if (value.empty()) return "";
  throw error(name, "must be " + std::string(choices.size() > 1 ? "one of " : "") + join(choices),
              suggest(value, choices));
}

std::vector<std::string> Attributes::list(std::string_view name) const {
  std::vector<std::string> entries;
  if (!has(name)) return entries;
  for (const auto& item : values_.at(&spec(name)).items) {
    for (auto& entry : words_of(item.value, ", []'")) entries.push_back(std::move(entry));
  }
  return entries;
}

std::span<const script::Text> Attributes::items(std::string_view name) const {
  return has(name) ? values_.at(&spec(name)).items : std::span<const script::Text>();
}

Failure Attributes::error(std::string_view name, std::string_view problem, std::string hint,
                          FailureKind kind) const {
  const auto found = values_.find(&spec(name));
  return script::error_at(found == values_.end() ? script::Location() : found->second.location,
                          fmt::format("{} {}", name, problem), std::move(hint), ExitCode::Usage,
                          kind);
}

}  // namespace convoy::plan
