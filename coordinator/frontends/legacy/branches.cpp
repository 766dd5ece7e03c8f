#include "coordinator/frontends/legacy/branches.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/text.h"

namespace convoy::legacy {
namespace {

using script::Expression;
using Kind = Expression::Kind;
// By field, the only values for which a condition can hold. Text has a quote in front.
using Demands = std::map<std::string, std::set<std::string>>;
// Of conditions, by their numbers.
using Sets = std::vector<std::set<size_t>>;

// Up to so many, every set gets a branch.
constexpr size_t few_conditions = 5;
constexpr size_t most_overlaps = 250;

// Equal for any two constants that a field could equal at once.
std::optional<std::string> comparable(const Expression& constant) {
  const auto& text = constant.text.value;
  if (constant.kind == Kind::String) return '\'' + text.substr(0, text.find_last_not_of(' ') + 1);
  const auto number = constant.kind == Kind::Number ? parse_integer(text) : std::nullopt;
  return number ? std::optional(std::to_string(*number)) : std::nullopt;
}

Demands demands_of(const Expression& condition) {
  if (condition.kind != Kind::Operation) return {};
  const auto& name = condition.text.value;
  const auto& operands = condition.operands;
  if (name == "=" && operands[0].kind == Kind::Column) {
    const auto value = comparable(operands[1]);
    return value ? Demands{{lower(operands[0].text.value), {*value}}} : Demands();
  }
  if (name != "AND" && name != "OR") return {};
  auto demands = demands_of(operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) {
    auto more = demands_of(operands[i]);
    if (name == "AND") {
      demands.merge(more);
      continue;
    }
    std::erase_if(demands, [&](const auto& entry) { return !more.contains(entry.first); });
    for (auto& [field, values] : demands) values.merge(more.at(field));
  }
  return demands;
}

// The field may be read as a number for one and as text for the other, so both must be of one kind.
bool exclude_each_other(const Demands& one, const Demands& other) {
  return std::ranges::any_of(one, [&](const auto& entry) {
    const auto found = other.find(entry.first);
    if (found == other.end()) return false;
    auto all = entry.second;
    all.insert(found->second.begin(), found->second.end());
    return all.size() == entry.second.size() + found->second.size() &&
           all.begin()->starts_with('\'') == all.rbegin()->starts_with('\'');
  });
}

// A job that is resumed must have the branches that it began with, in their order.
Sets sets_of(const std::vector<Expression>& conditions, const Statement& where) {
  std::vector<Demands> demands;
  for (const auto& condition : conditions) demands.push_back(demands_of(condition));
  Sets sets{{}};
  bool are_exclusive = true;
  for (size_t i = 0; i < conditions.size(); ++i) {
    are_exclusive &= conditions[i].text.value == "=";
    for (size_t known = sets.size(), k = 0; k < known; ++k) {
      const bool is_possible = std::ranges::none_of(
          sets[k], [&](size_t other) { return exclude_each_other(demands[i], demands[other]); });
      are_exclusive &= k == 0 || !is_possible;
      if (!is_possible && conditions.size() > few_conditions) continue;
      sets.push_back(sets[k]);
      sets.back().insert(i);
    }
    if (sets.size() > conditions.size() + most_overlaps) {
      throw where.refusal(
          fmt::format("an IMPORT whose conditions may overlap in over {} ways", most_overlaps),
          "test one field against different constants in each, or divide the IMPORT");
    }
  }
  std::erase_if(sets,
                [&](const auto& set) { return set.empty() || (are_exclusive && set.size() > 1); });
  if (!are_exclusive) std::ranges::reverse(sets);
  return sets;
}

}  // namespace

std::vector<script::Branch> branches_of(const std::vector<Application>& applications,
                                        const Statement& where) {
  std::vector<Expression> conditions;
  for (const auto& application : applications) {
    if (application.condition) conditions.push_back(*application.condition);
  }
  auto sets = sets_of(conditions, where);
  if (conditions.size() < applications.size()) sets.emplace_back();
  std::vector<script::Branch> branches;
  for (const auto& holding : sets) {
    auto& branch = branches.emplace_back();
    Expression all{Kind::Operation, where.located("AND")};
    for (const size_t number : holding) all.operands.push_back(conditions[number]);
    if (!holding.empty()) branch.condition = holding.size() == 1 ? all.operands[0] : all;
    size_t number = 0;
    for (const auto& [group, condition] : applications) {
      if (!condition || holding.contains(number++)) branch.groups.push_back(group);
    }
  }
  return branches;
}

}  // namespace convoy::legacy
