#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coordinator/plan/operators/attribute_table.h"
#include "coordinator/script/syntax.h"

namespace convoy::plan {

// The attributes of one use of an operator, checked against the table. The getters take the
// table's names, and give its default for an attribute that is unset or empty.
class Attributes {
 public:
  explicit Attributes(OperatorType type) : type_(type) {}

  // Replaces any earlier value.
  void set(const script::Attribute& attribute);
  // Once all are set. Throws on a bad value; returns notes on those that have no effect.
  std::vector<std::string> check() const;

  bool has(std::string_view name) const { return values_.contains(&spec(name)); }
  script::Text source(std::string_view name) const;
  std::string text(std::string_view name) const { return source(name).value; }
  std::optional<uint64_t> count(std::string_view name) const;
  bool is_on(std::string_view name) const;
  // As the table spells it.
  std::string choice(std::string_view name) const;
  // The words of all its items.
  std::vector<std::string> list(std::string_view name) const;
  std::span<const script::Text> items(std::string_view name) const;

  Failure error(std::string_view name, std::string_view problem, std::string hint = {},
                FailureKind kind = FailureKind::Other) const;

 private:
  const AttributeSpec* find(std::string_view name) const;
  const AttributeSpec& spec(std::string_view name) const;
  void check_value(const AttributeSpec& attribute, const script::Value& value) const;

  OperatorType type_;
  std::map<const AttributeSpec*, script::Value> values_;
  std::vector<std::string> unknown_;
};

std::vector<std::string> attribute_names(OperatorType type);

}  // namespace convoy::plan
