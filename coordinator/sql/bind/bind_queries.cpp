// WITH, set operations and derived tables.
#include <fmt/core.h>

#include <set>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

Bounds values_of(const Range& range) {
  Bounds values;
  for (const auto& column : range.columns) values.push_back(column.value);
  return values;
}

void rename_columns(std::vector<Column>& columns, const std::vector<std::string>& names,
                    size_t at) {
  if (!columns.empty() && names.size() > columns.size()) {
    throw bind_error(
        at, "42P10",
        fmt::format("the query has {} columns, and {} are named", columns.size(), names.size()));
  }
  if (columns.empty()) columns.resize(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    columns[i].name = lower(names[i]);
    columns[i].title = names[i];
  }
}

}  // namespace

// Names for the server, where a query has columns with none, or two with one.
std::vector<Column> with_distinct_names(std::vector<Column> columns) {
  std::set<std::string> seen;
  for (size_t i = 0; i < columns.size(); ++i) {
    auto& name = columns[i].name;
    if (name.empty() || name.size() > 63 || !seen.insert(name).second) {
      name = fmt::format("convoy_{}", i + 1);
    }
  }
  return columns;
}

Bound Binder::query_node(Bound text) const {
  Bound made{Bound::Kind::Query, {}, "$1", list_of(std::move(text))};
  made.index = scope_->depth;
  made.summarize();
  return made;
}

// Adds it to the current scope. A query that selects * from an open table has no known columns.
Bound Binder::derived_table(BoundQuery rows, const std::string& name,
                            const std::vector<std::string>& columns) {
  rename_columns(rows.columns, columns, rows.tree.at);
  auto& range = add_range(name.empty() ? "convoy_rows" : name, with_distinct_names(rows.columns),
                          rows.columns.empty());
  std::vector<std::string> names;
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    names.push_back(std::exchange(range.columns[i].name, rows.columns[i].name));
  }
  return phrase("($1) AS $2",
                list_of(std::move(rows.tree),
                        text_node(pg::quote_name(range.alias) +
                                  (names.empty() ? "" : '(' + pg::quote_names(names) + ')'))));
}

// `change` may replace the values of the query's columns. If it does not, the query stays as it is.
BoundQuery Binder::project(BoundQuery rows, const std::function<void(Bounds&)>& change) {
  const Entered inner(*this);
  auto columns = rows.columns;
  auto from = derived_table(std::move(rows), "");
  const auto before = values_of(scope_->ranges.back());
  auto after = before;
  change(after);
  for (size_t i = 0; i < columns.size(); ++i) columns[i].type = after[i].type;
  if (std::ranges::equal(before, after, &Bound::is_same)) {
    return {std::move(from.operands[0]), std::move(columns)};
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    after[i] = named_item({columns[i].name, std::move(after[i])});
  }
  return {
      query_node(phrase("SELECT $1 FROM $2", list_of(joined(std::move(after)), std::move(from)))),
      std::move(columns)};
}

// PostgreSQL's own set operations compare exactly, so rows with text are grouped by their keys.
BoundQuery Binder::combine(const Query& written, std::vector<BoundQuery> sides) {
  auto columns = sides[0].columns;
  const bool is_union = written.kind == Query::Kind::Union;
  const bool needs_keys =
      is_teradata() && !(is_union && written.keeps_all) &&
      std::ranges::any_of(columns, [](const Column& each) { return each.type.is_text(); });
  const auto* word = needs_keys || is_union                ? "UNION"
                     : written.kind == Query::Kind::Except ? "EXCEPT"
                                                           : "INTERSECT";
  Bounds trees;
  for (auto& side : sides) {
    if (needs_keys && !is_union) {
      const Entered inner(*this);
      auto from = derived_table(std::exchange(side, {}), "");
      Bounds keys;
      for (auto& value : values_of(scope_->ranges.back())) {
        keys.push_back(group_key(std::move(value)));
      }
      // With ALL, the copies of a row are numbered, and each meets the copy of the same number.
      side.tree = query_node(
          phrase(fmt::format("SELECT *, {}, {} FROM $2", trees.size(),
                             written.keeps_all ? "row_number() OVER (PARTITION BY $1)" : "0"),
                 list_of(joined(std::move(keys)), std::move(from))));
    }
    trees.push_back(std::move(side.tree));
  }
  auto all = joined(std::move(trees),
                    fmt::format(") {}{} (", word, written.keeps_all || needs_keys ? " ALL" : ""),
                    "(", ")");
  if (!needs_keys) return {std::move(all), std::move(columns)};
  const Entered inner(*this);
  auto marked = columns;
  if (!is_union) {
    marked.insert(marked.end(),
                  {{"convoy_side", Type::integer()}, {"convoy_copy", Type::integer()}});
  }
  auto from = derived_table({std::move(all), marked}, "");
  auto grouped = values_of(scope_->ranges.back());
  Bounds items(grouped.begin(), grouped.begin() + std::ssize(columns));
  if (!is_union) grouped.erase(grouped.end() - 2);
  for (size_t i = 0; i < items.size(); ++i) {
    regroup(items[i], grouped, false);
    items[i] = named_item({columns[i].name, std::move(items[i])});
  }
  for (auto& key : grouped) key = group_key(std::move(key));
  const auto* having = is_union ? ""
                       : written.kind == Query::Kind::Except
                           ? " HAVING max(convoy_side) = 0"
                           : " HAVING min(convoy_side) < max(convoy_side)";
  return {query_node(phrase(
              fmt::format("SELECT $1 FROM $2 GROUP BY $3{}", having),
              list_of(joined(std::move(items)), std::move(from), joined(std::move(grouped))))),
          std::move(columns)};
}

BoundQuery Binder::set_operation(const Query& written) {
  std::vector<BoundQuery> sides;
  for (const auto& operand : written.operands) sides.push_back(query(operand));
  const bool is_known =
      std::ranges::none_of(sides, [](const BoundQuery& side) { return side.columns.empty(); });
  std::vector<Type> types;
  for (size_t i = 0; is_known && i < sides[0].columns.size(); ++i) {
    Bounds samples;
    for (const auto& side : sides) {
      if (side.columns.size() != sides[0].columns.size()) {
        throw bind_error(side.tree.at, "42601",
                         "all queries of a set operation need the same number of columns");
      }
      samples.push_back({Bound::Kind::Column, side.columns[i].type});
    }
    // The first query decides whether a column is a number.
    for (auto& sample : samples) {
      sample = samples[0].type.is_number() ? as_number(std::move(sample)) : std::move(sample);
    }
    const auto first = samples[0].type;
    auto& type = types.emplace_back(unite(pointers_to(samples)));
    if (first.is(Kind::Char) && type.length == first.length && is_teradata()) {
      type.kind = Kind::Char;
    }
  }
  for (auto& side : sides) {
    if (!is_known) side.columns.clear();
    side = project(std::move(side), [&](Bounds& columns) {
      for (size_t i = 0; i < columns.size(); ++i) {
        auto& column = columns[i];
        if (types[i].is(Kind::Varchar) && !column.type.is(Kind::Null)) {
          column = as_text(std::move(column), false);
        } else if (types[i].is_known() &&
                   (column.type.kind != types[i].kind || types[i].is(Kind::Decimal))) {
          column = convert(std::move(column), types[i]);
        }
        if (!column.is(Bound::Kind::Convert)) column.type = types[i];
      }
    });
    for (size_t i = 0; i < side.columns.size(); ++i) side.columns[i].type = types[i];
  }
  auto rows = combine(written, std::move(sides));
  if (written.order.empty() && !written.limit && !written.offset) return rows;
  const Entered inner(*this);
  auto from = derived_table(std::move(rows), "");
  const auto& range = scope_->ranges.back();
  Rows sorted{range.columns, {}, phrase(" FROM $1", list_of(std::move(from)))};
  if (range.is_open) sorted.items.push_back({"*", text_node("*")});
  for (const auto& key : written.order) {
    sorted.sort_values.push_back(listed_value(key.value, sorted.items, true));
  }
  return finish(std::move(sorted), written);
}

// The first term gives the types. Teradata would cut later values to its sizes, or fail.
BoundQuery Binder::recursive_query(NamedRows& named) {
  const auto& body = *named.written->query;
  Bounds trees;
  std::vector<Column> columns;
  for (const auto& term : body.operands) {
    auto rows = query(term);
    if (trees.empty()) {
      columns = rows.columns;
      rename_columns(columns, named.written->columns, body.at);
      for (auto& column : columns) {
        auto& type = column.type = column.type.plain();
        if (type.is(Kind::Varchar)) type.length = Type::any;
        if (type.is(Kind::Null) || (type.is(Kind::Integer) && type.length < 10)) {
          type = Type::integer();
        }
      }
      named.columns = columns;
    }
    if (!rows.columns.empty() && rows.columns.size() != columns.size()) {
      throw bind_error(term.at, "42601",
                       "all queries of a set operation need the same number of columns");
    }
    // The server wants the very same types and collations in all terms.
    trees.push_back(
        project(std::move(rows), [&](Bounds& values) {
          for (size_t i = 0; i < values.size() && columns[i].type.is_known(); ++i) {
            const auto& type = columns[i].type;
            values[i] = pattern(
                type.is_text() ? R"((CAST($1 AS $2) COLLATE "default"))" : "CAST($1 AS $2)", type,
                list_of(convert(std::move(values[i]), type, Cause::Assignment),
                        text_node(type.sql())));
          }
        }).tree);
  }
  return {joined(std::move(trees), body.keeps_all ? ") UNION ALL (" : ") UNION (", "(", ")"),
          std::move(columns)};
}

// Teradata lets one use another that comes after it, so each is bound when it is first needed.
void Binder::bind_named(NamedRows& named) {
  if (named.columns || std::exchange(named.is_entered, true)) return;
  const auto& written = *named.written;
  const auto& body = *written.query;
  auto* current = std::exchange(scope_, named.scope);
  const bool recurs = written.is_recursive && body.kind == Query::Kind::Union &&
                      body.operands.size() > 1 && body.with.empty();
  auto rows = recurs ? recursive_query(named) : query(body);
  scope_ = current;
  rename_columns(rows.columns, written.columns, body.at);
  named.columns = rows.columns;
  std::vector<std::string> names;
  for (const auto& column : with_distinct_names(rows.columns)) names.push_back(column.name);
  named.definitions->push_back(phrase(
      "$1 AS ($2)", list_of(text_node(pg::quote_name(lower(written.name)) +
                                      (names.empty() ? "" : '(' + pg::quote_names(names) + ')')),
                            std::move(rows.tree))));
}

BoundQuery Binder::query(const Query& written) {
  Bounds definitions;
  const size_t first = named_.size();
  for (const auto& each : written.with) named_.push_back({&each, scope_, {}, false, &definitions});
  for (size_t i = first; i < first + written.with.size(); ++i) bind_named(named_[i]);
  auto rows = written.kind == Query::Kind::Select ? select(written) : set_operation(written);
  named_.resize(first);
  if (!definitions.empty()) {
    const bool recurs = std::ranges::any_of(written.with, &NamedQuery::is_recursive);
    rows.tree = phrase(recurs ? "WITH RECURSIVE $1 $2" : "WITH $1 $2",
                       list_of(joined(std::move(definitions)), std::move(rows.tree)));
  }
  rows.tree.at = written.at;
  return rows;
}

BoundQuery bind_query(const Query& query, const Context& context) {
  return Binder(context).query(query);
}

}  // namespace convoy::sql
