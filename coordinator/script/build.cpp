#include "coordinator/script/build.h"

#include <algorithm>

namespace convoy::script {
namespace {

void add(Reference& user, std::string_view attribute, std::optional<Value> value,
         std::string variable) {
  unset(user, attribute);
  const auto place = value ? value->location : user.name.location();
  user.attributes.push_back(
      {{std::string(attribute), place}, std::move(value), std::move(variable)});
}

void look_up_variables(Reference& user, Environment& environment) {
  user.variables_version = environment.variables.version();
  for (auto& attribute : user.attributes) {
    if (attribute.variable.empty()) continue;
    attribute.value = variable_value(environment, attribute.variable, user.variables_version);
    if (attribute.value) attribute.variable.clear();
  }
}

Location start_of_argument(std::string origin, std::string shown) {
  return {std::make_shared<const Source>(
      Source{.name = std::move(origin), .text = std::move(shown), .is_argument = true})};
}

}  // namespace

Text own_text(std::string value) { return {std::move(value), {}}; }

Text given_value(std::string origin, std::string value) {
  return {std::move(value), start_of_argument(std::move(origin), "")};
}

Text given_sql(std::string origin, std::string sql) {
  auto start = start_of_argument(std::move(origin), sql);
  Text text(std::move(sql), std::move(start));
  text.anchors[0].verbatim = true;
  return text;
}

void set(Reference& user, std::string_view attribute, Text value) {
  auto place = value.location();
  add(user, attribute, Value{{std::move(value)}, false, std::move(place)}, "");
}

void set(Reference& user, std::string_view attribute, std::vector<Text> values) {
  if (values.empty()) return unset(user, attribute);
  auto place = values[0].location();
  const bool is_list = values.size() > 1;
  add(user, attribute, Value{std::move(values), is_list, std::move(place)}, "");
}

void set_to_variable(Reference& user, std::string_view attribute, std::string variable) {
  add(user, attribute, std::nullopt, std::move(variable));
}

void unset(Reference& user, std::string_view attribute) {
  std::erase_if(user.attributes,
                [&](const Attribute& each) { return same_word(each.name.value, attribute); });
}

const Text* value_of(const Reference& user, std::string_view attribute) {
  for (const auto& [name, value, variable] : user.attributes) {
    if (same_word(name.value, attribute) && value && !value->items.empty()) {
      return value->items.data();
    }
  }
  return nullptr;
}

Clause apply(Group group, Reference consumer) {
  return {.location = consumer.name.location(),
          .branches = {{.groups = {std::move(group)}}},
          .consumers = {std::move(consumer)}};
}

Job with_variables(Job job, Environment& environment) {
  for (const auto& [name, value] : job.defaults) {
    environment.variables.set_default(name, {{Token::Kind::String, value, value.location()}});
  }
  for (auto& step : job.steps) {
    for (auto& clause : step.clauses) {
      for (auto& consumer : clause.consumers) look_up_variables(consumer, environment);
    }
    for (auto& query : step.queries) look_up_variables(query.producer, environment);
  }
  return job;
}

}  // namespace convoy::script
