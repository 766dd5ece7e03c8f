// One SELECT, from its FROM to its ORDER BY.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

bool is_grouping_set(const Expression& written) {
  return written.kind == Kind::Call && !written.options &&
         is_one_of(written.path[0], {"ROLLUP", "CUBE", "GROUPING SETS"});
}

bool is_open(const std::vector<Output>& items) {
  return std::ranges::count(items, "*", &Output::name) > 0;
}

Bound clause(std::string_view word, std::optional<Bound> body) {
  return body ? phrase(fmt::format(" {} $1", word), list_of(std::move(*body))) : phrase("");
}

Bound select_list(std::vector<Output> items) {
  Bounds list;
  for (auto& item : items) list.push_back(named_item(std::move(item)));
  return joined(std::move(list));
}

// The server would take a bare constant for the place of a column.
Bound unnumbered(Bound value) {
  if (!value.is_constant()) return value;
  auto type = value.type;
  return pattern("COALESCE($1)", std::move(type), list_of(std::move(value)));
}

// Calls `visit` for each largest part that the query below can compute: one in which no window
// function is inside another.
template <class Visit>
void each_computable_part(Bound& value, Visit visit) {
  if (value.is_constant() || value.is(Bound::Kind::Text)) return;
  if (value.windows <= 1) return visit(value);
  for (auto& operand : value.operands) each_computable_part(operand, visit);
  value.summarize();
}

bool is_made_of(const Bound& value, const std::vector<Output>& items) {
  if (std::ranges::any_of(items, [&](const Output& item) { return item.value.is_same(value); })) {
    return true;
  }
  return !value.is(Bound::Kind::Column) && !value.is(Bound::Kind::Aggregate) &&
         !value.is(Bound::Kind::Window) &&
         std::ranges::all_of(value.operands,
                             [&](const Bound& operand) { return is_made_of(operand, items); });
}

// A bare column shows its type by itself, and must stay bare for the view to be updatable.
Bound with_visible_type(Bound value, bool is_bare) {
  auto type = value.type;
  if (is_bare) return value;
  if (type.is(Type::Kind::Decimal) || type.is(Type::Kind::Char)) {
    value = pattern("CAST($1 AS $2)", type, list_of(std::move(value), text_node(type.sql())));
  }
  if (!type.is_text()) return value;
  return pattern(type.equality == Equality::IgnoresCase ? R"(($1 COLLATE "default"))"
                                                        : R"(($1 COLLATE "POSIX"))",
                 type, list_of(std::move(value)));
}

}  // namespace

Bound named_item(Output item) {
  if (item.name.empty() || item.name == "*") return std::move(item.value);
  return phrase("$1 AS $2", list_of(std::move(item.value), text_node(pg::quote_name(item.name))));
}

// A number is the place of an entry of the select list.
Bound Binder::listed_value(const Expression& written, const std::vector<Output>& items,
                           bool prefers_alias) {
  if (const auto place =
          written.kind == Kind::Number ? parse_integer(written.text) : std::nullopt) {
    if (is_open(items)) return text_node(written.text);
    if (*place < 1 || *place > std::ssize(items)) {
      throw bind_error(written.at, "42P10", fmt::format("the select list has no entry {}", *place));
    }
    return items[*place - 1].value;
  }
  if (written.kind == Kind::Name && written.path.size() == 1 &&
      (prefers_alias || !find_column(written))) {
    const auto found = std::ranges::find_if(
        items, [&](const Output& item) { return same_word(item.name, written.path[0]); });
    if (found != items.end()) return found->value;
  }
  return value(written);
}

Bound Binder::grouping(const Expression& written, const std::vector<Output>& items,
                       Bounds& grouped) {
  if (written.kind != Kind::Row && !is_grouping_set(written)) {
    return unnumbered(group_key(grouped.emplace_back(listed_value(written, items, false))));
  }
  Bounds parts;
  for (const auto& each : written.operands) parts.push_back(grouping(each, items, grouped));
  return joined(std::move(parts), ", ", written.path.empty() ? "(" : written.path[0] + " (", ")");
}

// A group of text has several spellings. Where its value is wanted, the least of them stands for
// it.
void Binder::regroup(Bound& value, const Bounds& grouped, bool has_sets) const {
  if (value.is(Bound::Kind::Aggregate) || value.is_constant()) return;
  const auto group =
      std::ranges::find_if(grouped, [&](const Bound& each) { return each.is_same(value); });
  if (group == grouped.end()) {
    for (auto& operand : value.operands) regroup(operand, grouped, has_sets);
    return value.summarize();
  }
  auto key = group_key(*group);
  if (key.is_same(*group)) return;
  auto type = value.type;
  auto least =
      pattern(R"(min($1 COLLATE "C"))", type, list_of(std::move(value)), Bound::Kind::Aggregate);
  if (has_sets) {
    least = pattern("CASE WHEN $1 = 0 THEN $2 END", type,
                    list_of(pattern("GROUPING($1)", Type::integer(), list_of(std::move(key)),
                                    Bound::Kind::Aggregate),
                            std::move(least)));
  }
  value = pattern(R"(CAST($1 COLLATE "default" AS $2))", type,
                  list_of(std::move(least), text_node(type.sql())));
}

// Makes the rows a derived table, and their values its columns. Outside, a condition may use what
// window functions have computed.
void Binder::enclose(Rows& rows, Bound* condition) {
  std::vector<Bound*> outside = pointers_to(rows.sort_values);
  for (auto& item : rows.items) outside.push_back(&item.value);
  if (condition != nullptr) outside.push_back(condition);
  Bounds inside;
  const auto place_of = [&](const Bound& part) {
    return static_cast<size_t>(
        std::ranges::find_if(inside, [&](const Bound& each) { return each.is_same(part); }) -
        inside.begin());
  };
  for (auto* value : outside) {
    if (value->is(Bound::Kind::Text) && value->text.ends_with('*')) {
      inside.push_back(std::exchange(*value, text_node("*")));
    }
  }
  const bool has_star = !inside.empty();
  const auto alias = free_alias("convoy_rows");
  for (auto* value : outside) {
    each_computable_part(*value, [&](Bound& part) {
      const size_t place = part.is_volatile ? inside.size() : place_of(part);
      Bound column{Bound::Kind::Column, part.type,
                   fmt::format("{}.convoy_{}", pg::quote_name(alias), place + 1)};
      column.scopes = uint64_t{1} << scope_->depth;
      if (place == inside.size()) inside.push_back(std::move(part));
      part = std::move(column);
    });
  }
  for (size_t i = 0; i < inside.size(); ++i) {
    if (!has_star || !inside[i].is(Bound::Kind::Text)) {
      inside[i] = named_item({fmt::format("convoy_{}", i + 1), std::move(inside[i])});
    }
  }
  rows.rest = phrase(" FROM ($1) AS $2",
                     list_of(query_node(phrase("SELECT $1$2", list_of(joined(std::move(inside)),
                                                                      std::move(rows.rest)))),
                             text_node(pg::quote_name(alias))));
}

void Binder::keep_distinct(Rows& rows, size_t at) {
  if (!std::ranges::all_of(rows.sort_values,
                           [&](const Bound& key) { return is_made_of(key, rows.items); })) {
    throw bind_error(at, "42P10", "with DISTINCT, ORDER BY can use only what is selected");
  }
  enclose(rows);
  Bounds grouped = rows.sort_values;
  for (const auto& item : rows.items) grouped.push_back(item.value);
  for (auto& item : rows.items) regroup(item.value, grouped, false);
  for (auto& key : rows.sort_values) regroup(key, grouped, false);
  for (auto& key : grouped) key = unnumbered(group_key(std::move(key)));
  rows.rest = phrase("$1 GROUP BY $2", list_of(std::move(rows.rest), joined(std::move(grouped))));
}

BoundQuery Binder::finish(Rows rows, const Query& written) {
  const auto& select = written.select;
  std::vector<Column> columns;
  for (const auto& item : rows.items) {
    if (is_open(rows.items)) break;
    columns.push_back(
        {.name = item.name, .type = item.value.type, .title = item.title, .width = item.width});
  }
  // A derived table's column has the default collation only if it shows a column that has.
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].type.has_default_collation &= rows.items[i].value.is(Bound::Kind::Column);
  }
  for (auto& output : rows.items) {
    auto& item = output.value;
    if (!keeps_types_ || scope_->depth > 0 || !is_teradata() || item.type.is(Type::Kind::Null)) {
      continue;
    }
    const bool is_bare = item.is(Bound::Kind::Column) && (!item.type.is_text() || item.is_stored);
    item = with_visible_type(std::move(item), is_bare);
  }
  Bounds keys;
  for (size_t i = 0; i < rows.sort_values.size(); ++i) {
    keys.push_back(sort_key(unnumbered(std::move(rows.sort_values[i])), written.order[i]));
  }
  const bool is_sorted = !keys.empty();
  Bounds parts = list_of(phrase(rows.distinct.empty() ? "SELECT " : "SELECT $1 ", rows.distinct),
                         select_list(std::move(rows.items)), std::move(rows.rest));
  std::optional<Bound> limit;
  if (select.top) limit = value(*select.top);
  if (select.is_percent) {
    limit = phrase("(SELECT ceil(count(*) * $1 / 100.0) FROM ($2) AS convoy_all)",
                   list_of(std::move(limit.value()), query_node(joined(parts, ""))));
  }
  if (written.limit) limit = convert(value(*written.limit), Type::integer(19));
  if (is_sorted) parts.push_back(clause("ORDER BY", joined(std::move(keys))));
  if (limit) {
    parts.push_back(
        phrase(select.has_ties && is_sorted ? " FETCH FIRST ($1) ROWS WITH TIES" : " LIMIT $1",
               list_of(std::move(*limit))));
  }
  if (written.offset) {
    parts.push_back(clause("OFFSET", convert(value(*written.offset), Type::integer(19))));
  }
  if (!written.row_lock.empty()) parts.push_back(text_node(written.row_lock));
  return {query_node(joined(std::move(parts), "")), std::move(columns)};
}

BoundQuery Binder::select(const Query& written) {
  const auto& select = written.select;
  if (!select.summaries.empty()) {
    throw unsupported(select.summaries[0].totals[0].value.at,
                      "WITH ... BY is supported only in a single SELECT that BTEQ prints",
                      "use GROUP BY ROLLUP");
  }
  Entered entered(*this);
  auto& scope = entered.scope;
  scope.joins_named_tables = true;
  scope.has_groups = !select.groups.empty();
  scope.items = &select.items;
  Bounds tables;
  for (const auto& each : select.from) tables.push_back(table(each));
  Rows rows;
  for (const auto& item : select.items) add_items(item, rows.items);
  const auto bound = [&](const std::optional<Expression>& part) {
    return part ? std::optional(condition(*part)) : std::nullopt;
  };
  auto where = bound(select.where);
  auto having = bound(select.having);
  auto qualify = bound(select.qualify);
  for (const auto& key : written.order) {
    rows.sort_values.push_back(listed_value(key.value, rows.items, true));
  }
  if (!select.distinct_on.empty()) {
    Bounds keys;
    for (const auto& key : select.distinct_on) {
      keys.push_back(group_key(listed_value(key, rows.items, true)));
    }
    rows.distinct.push_back(joined(std::move(keys), ", ", "DISTINCT ON (", ")"));
  }
  Bounds grouped;
  Bounds groups;
  for (const auto& each : select.groups) groups.push_back(grouping(each, rows.items, grouped));
  auto computed = pointers_to(rows.sort_values);
  for (auto& item : rows.items) computed.push_back(&item.value);
  if (qualify) computed.push_back(&*qualify);
  if (!grouped.empty()) {
    const bool has_sets = std::ranges::any_of(select.groups, is_grouping_set);
    for (auto* each : computed) regroup(*each, grouped, has_sets);
    if (having) regroup(*having, grouped, has_sets);
  }
  rows.rest = joined(
      list_of(clause("FROM", from_list(std::move(tables))), clause("WHERE", std::move(where)),
              clause("GROUP BY",
                     groups.empty() ? std::nullopt : std::optional(joined(std::move(groups)))),
              clause("HAVING", std::move(having))),
      "");
  while (std::ranges::any_of(computed, [](const Bound* each) { return each->windows > 1; })) {
    enclose(rows, qualify ? &*qualify : nullptr);
  }
  if (qualify) {
    enclose(rows, &*qualify);
    rows.rest = phrase("$1 WHERE $2", list_of(std::move(rows.rest), std::move(*qualify)));
  }
  const bool needs_keys = is_teradata() && std::ranges::any_of(rows.items, [](const Output& item) {
                            return item.value.type.is_text();
                          });
  if (select.is_distinct && !is_open(rows.items) && !rows.items.empty() &&
      (needs_keys || select.sample || !written.order.empty())) {
    keep_distinct(rows, written.at);
  } else if (select.is_distinct) {
    rows.distinct.push_back(phrase("DISTINCT"));
  }
  if (select.sample) {
    auto size = value(*select.sample);
    if (!size.type.is(Type::Kind::Integer)) {
      size = phrase(
          "(SELECT round(count(*) * $1) FROM ($2) AS convoy_all)",
          list_of(std::move(size),
                  query_node(phrase("SELECT $1$2", list_of(select_list(rows.items), rows.rest)))));
    }
    rows.rest =
        phrase("$1 ORDER BY random() LIMIT $2", list_of(std::move(rows.rest), std::move(size)));
    enclose(rows);
  }
  return finish(std::move(rows), written);
}

}  // namespace convoy::sql
