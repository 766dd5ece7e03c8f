#include "coordinator/sql/endings.h"

#include "coordinator/sql/clauses.h"

namespace convoy::sql {
namespace {

std::vector<Span> results_of(Span choice) {
  std::vector<Span> results;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < choice.size(); ++i) {
    depth += choice[i].is("CASE") ? 1 : 0;
    if (depth == 1 && choice[i].is_any({"WHEN", "THEN", "ELSE", "END"})) {
      if (start > 0) results.push_back(choice.subspan(start, i - start));
      start = choice[i].is_any({"THEN", "ELSE"}) ? i + 1 : 0;
    }
    depth -= choice[i].is("END") ? 1 : 0;
  }
  return results;
}

std::vector<Span> ending_operands(Span value) {
  const auto& first = value[0];
  if (first.is("CASE")) return results_of(value);
  const bool is_untyped_cast = first.kind == Node::Kind::Cast && first.type.name.empty();
  if (value.size() == 1 && (first.is_parentheses() || is_untyped_cast)) return {first.children};
  if (value.size() != 2 || value[1].children.empty()) return {};
  auto arguments = split(value[1].children);
  if (first.is("COALESCE")) return arguments;
  if (arguments[0].empty()) return {};
  const auto halves = split(arguments[0], "FROM");
  if (first.is("TRIM") && arguments[0][0].is("LEADING")) return {halves.back()};
  if (first.is_any({"UPPER", "LOWER", "INITCAP", "SUBSTR", "SUBSTRING", "LEFT", "LTRIM", "REPLACE",
                    "TRANSLATE"})) {
    return {halves[0]};
  }
  return {};
}

}  // namespace

std::vector<Span> ending_values(Span value) {
  size_t size = size_of_first_value(value);
  while (size > 0 && size < value.size() && value[size].is("||")) {
    value = value.subspan(size + 1);
    size = size_of_first_value(value);
  }
  if (size == 0 || size < value.size()) return {};
  std::vector<Span> values{value};
  for (const auto operand : ending_operands(value)) {
    const auto inner = ending_values(operand);
    values.insert(values.end(), inner.begin(), inner.end());
  }
  return values;
}

}  // namespace convoy::sql
