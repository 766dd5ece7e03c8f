// WITH ... BY. Each total becomes a window function over its group, in an extra column:
//
//   SELECT dept, pay FROM staff WITH SUM(pay) BY dept
//   SELECT dept, pay, COUNT(*) OVER (PARTITION BY dept), SUM(pay) OVER (PARTITION BY dept)
//     FROM staff ORDER BY dept
#include <fmt/core.h>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/titles.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

bool is_aggregate(const Expression& value) {
  return value.kind == Kind::Call && value.options && !value.options->window &&
         value.operands.size() == 1 &&
         is_one_of(value.path.back(),
                   {"SUM", "COUNT", "MIN", "MINIMUM", "MAX", "MAXIMUM", "AVG", "AVE", "AVERAGE"});
}

// Gives each outermost aggregate the window. Returns the argument of the first, or null.
const Expression* add_window(Expression& value, const Window& group) {
  if (is_aggregate(value)) {
    if (value.options->is_distinct)
      throw unsupported(value.at, "DISTINCT is not supported in WITH ... BY");
    value.options = std::make_shared<const CallOptions>(CallOptions{.window = group});
    return value.operands.data();
  }
  const Expression* first = nullptr;
  for (auto& operand : value.operands) {
    const auto* argument = add_window(operand, group);
    if (first == nullptr) first = argument;
  }
  return first;
}

// A number is the place of an entry of the select list.
const Expression& listed(const Expression& key, const std::vector<SelectItem>& items) {
  if (key.kind != Kind::Number) return key;
  const auto place = parse_integer(key.text).value_or(0);
  if (place < 1 || place > std::ssize(items) ||
      std::any_of(items.begin(), items.begin() + place,
                  [](const SelectItem& item) { return item.value.kind == Kind::Star; })) {
    throw Error(key.at, fmt::format("the select list does not spell out an entry {}", key.text),
                "name the column");
  }
  return items[place - 1].value;
}

// The column that shows what a total adds up.
std::optional<size_t> place_of(const std::string& argument, const std::vector<SelectItem>& items,
                               std::span<const Column> columns) {
  std::optional<std::string> title;
  for (const auto& item : items) {
    if (!title && same_word(default_title(item.value), argument)) title = title_of(item, {});
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (same_word(columns[i].name, argument) || (title && columns[i].title == title)) return i;
  }
  return std::nullopt;
}

SelectItem row_count(const Window& group, size_t at) {
  auto count = make(Kind::Call, at, "", list_of(make(Kind::Star, at)));
  count.path = {"COUNT"};
  count.options = std::make_shared<const CallOptions>(CallOptions{.window = group});
  return {std::move(count)};
}

}  // namespace

BoundReport bind_report(const Query& query, const Context& context) {
  const auto& select = query.select;
  if (select.summaries.empty()) return {bind_query(query, context)};
  const size_t at = select.summaries[0].totals[0].value.at;
  if (select.is_distinct || select.top || select.qualify || select.sample || query.limit ||
      query.offset) {
    throw unsupported(at, "WITH ... BY is not supported beside DISTINCT, TOP, QUALIFY or SAMPLE",
                      "put those in a derived table");
  }
  auto plain = query;
  plain.select.summaries.clear();
  auto& items = plain.select.items;
  // The last WITH makes the largest groups, and each one before it divides those further.
  std::vector<Window> groups(select.summaries.size());
  std::vector<SortKey> order;
  for (size_t i = groups.size(); i-- > 0;) {
    for (auto key : select.summaries[i].keys) {
      key.value = Expression(listed(key.value, select.items));
      order.push_back(std::move(key));
    }
    if (select.summaries[i].keys.empty()) continue;
    for (const auto& key : order) groups[i].partition.push_back(key.value);
  }
  plain.order.insert(plain.order.begin(), order.begin(), order.end());
  std::vector<std::string> arguments;
  for (size_t i = 0; i < groups.size(); ++i) {
    items.push_back(row_count(groups[i], at));
    for (auto total : select.summaries[i].totals) {
      const auto* argument = add_window(total.value, groups[i]);
      if (argument == nullptr) throw Error(total.value.at, "WITH takes totals, such as SUM(x)");
      arguments.push_back(default_title(*argument));
      items.push_back(std::move(total));
    }
  }
  BoundReport report{bind_query(plain, context)};
  auto& columns = report.rows.columns;
  if (columns.empty()) return report;
  const std::span shown(columns.data(), columns.size() - (items.size() - select.items.size()));
  auto column = columns.begin() + std::ssize(shown);
  auto argument = arguments.begin();
  for (const auto& summary : select.summaries) {
    auto& places = report.summaries.emplace_back().places;
    ++column;
    for (const auto& total : summary.totals) {
      const auto place = places.emplace_back(place_of(*argument++, select.items, shown));
      auto& type = column++->type;
      if (place && type.format.empty() && type.is_number() && shown[*place].type.is_number() &&
          !starts_with_word(default_title(total.value), "Count(")) {
        type.format = shown[*place].type.format;
      }
    }
  }
  return report;
}

}  // namespace convoy::sql
