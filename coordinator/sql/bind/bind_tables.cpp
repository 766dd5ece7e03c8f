// The entries of FROM.
#include <fmt/core.h>

#include <array>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/dictionary.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

Expression name_of(std::string name, size_t at) {
  auto made = make(Kind::Name, at);
  made.path = {std::move(name)};
  made.is_quoted = true;
  return made;
}

bool mentions(const Expression& value, const std::string& column) {
  return (value.kind == Kind::Name && same_word(value.path.back(), column)) ||
         std::ranges::any_of(value.operands,
                             [&](const Expression& each) { return mentions(each, column); });
}

}  // namespace

// Tables that are joined for being named come first, since a table function may use them.
std::optional<Bound> Binder::from_list(Bounds tables) {
  tables.insert(tables.begin(), scope_->named_tables.begin(), scope_->named_tables.end());
  return tables.empty() ? std::nullopt : std::optional(joined(std::move(tables)));
}

Bound Binder::stored_table(const TableReference& written) {
  const auto& name = written.name;
  for (size_t i = named_.size(); name.schema.empty() && i-- > 0;) {
    auto& named = named_[i];
    if (!same_word(named.written->name, name.name)) continue;
    bind_named(named);
    // Inside its own definition, the name is that of a table.
    if (!named.columns) continue;
    const auto columns = *named.columns;
    return add_table(written, {.name = lower(name.name),
                               .columns = with_distinct_names(columns),
                               .is_open = columns.empty()});
  }
  const auto view = dictionary_query(name);
  const auto is_real = [&] {
    const auto table = catalog_->find_table(name, Catalog::Use::Definition);
    return written.is_schema_quoted ? table != nullptr && (!table->is_open || !view)
                                    : table && !table->is_open;
  };
  words_read_.push_back(lower(name.name));
  if (!view || is_real()) return add_table(written, *require_table(name, written.at));
  auto columns = catalog_->describe_query(*view).value_or(std::vector<Column>());
  for (auto& column : columns) {
    column.type.equality = Equality::IgnoresCase;
    column.type.has_default_collation = false;
  }
  return derived_table({text_node(*view), std::move(columns)}, written.visible_name(),
                       written.columns);
}

Bound Binder::join(const TableReference& written) {
  const size_t first = scope_->ranges.size();
  auto sides = list_of(table(written.operands[0]));
  const size_t middle = scope_->ranges.size();
  sides.push_back(table(written.operands[1]));
  if (written.modifier == "CROSS") return phrase("($1 CROSS JOIN $2)", std::move(sides));
  Bounds conditions;
  // A name in ON means a column of the tables that are being joined, before any other.
  std::deque<Range> earlier(scope_->ranges.begin(),
                            scope_->ranges.begin() + static_cast<ptrdiff_t>(first));
  for (size_t i = 0; i < first; ++i) scope_->ranges[i].columns.clear();
  if (written.expression) conditions.push_back(condition(*written.expression));
  std::ranges::move(earlier, scope_->ranges.begin());
  for (const auto& name : written.columns) {
    if (!is_one_of(written.modifier, {"INNER", "LEFT"})) {
      throw unsupported(written.at, "USING is supported here with an inner or a left join",
                        "write ON");
    }
    std::array<std::optional<Bound>, 2> pair;
    for (size_t i = first; i < scope_->ranges.size(); ++i) {
      auto& columns = scope_->ranges[i].columns;
      const auto found = std::ranges::find_if(
          columns, [&](const Output& each) { return same_word(each.name, name); });
      if (found == columns.end()) continue;
      pair[i < middle ? 0 : 1] = found->value;
      if (i >= middle) columns.erase(found);
    }
    if (pair[0] && pair[1]) {
      conditions.push_back(compare(aligned(std::move(*pair[0]), std::move(*pair[1]), "="), "="));
    } else if (std::ranges::none_of(scope_->ranges, &Range::is_open)) {
      throw bind_error(written.at, "42703",
                       fmt::format("Column {} is not on both sides of the join.", name));
    }
  }
  sides.push_back(all_of(std::move(conditions)));
  return phrase(fmt::format("($1 {} JOIN $2 ON $3)", written.modifier), std::move(sides));
}

Bound Binder::table_function(const TableReference& written) {
  const auto& call_written = written.expression.value();
  if (written.returned.empty()) {
    auto rows = call(call_written);
    BoundQuery query{{}, {{lower(written.visible_name()), rows.type}}};
    query.tree = phrase("SELECT $1", list_of(std::move(rows)));
    return phrase("LATERAL $1", list_of(derived_table(std::move(query), written.visible_name(),
                                                      written.columns)));
  }
  // (key, text, delimiters) gives a row for each token: the key, its number and the token.
  const bool is_pattern = starts_with_word(written.name.name, "REGEXP");
  auto arguments = values(call_written.operands);
  if (arguments.size() != (is_pattern ? 4 : 3) || written.returned.size() != 3) {
    throw Error(written.at, fmt::format("{} takes {} arguments, and returns three columns",
                                        upper(written.name.name), is_pattern ? 4 : 3));
  }
  for (size_t i = 1; i < arguments.size(); ++i) arguments[i] = as_text(std::move(arguments[i]));
  auto results = list_of(std::move(arguments[0]), pattern("convoy_number", Type::integer(19), {}),
                         pattern("convoy_token", text_type(), {}));
  BoundQuery query;
  for (size_t i = 0; i < results.size(); ++i) {
    query.columns.push_back(
        {lower(written.returned[i].named), resolve(written.returned[i], written.at)});
    results[i] = assign(std::move(results[i]), query.columns.back());
  }
  arguments[0] = joined(std::move(results));
  query.tree = phrase(
      fmt::format(
          "SELECT $1 FROM unnest({}) WITH ORDINALITY AS convoy_tokens(convoy_token, convoy_number)",
          is_pattern ? "regexp_split_to_array($2, $3, $4)"
                     : "array_remove(string_to_array(translate($2, $3, repeat(left($3, 1), "
                       "char_length($3))), left($3, 1)), '')"),
      std::move(arguments));
  return phrase("LATERAL $1",
                list_of(derived_table(std::move(query), written.visible_name(), written.columns)));
}

// The same as grouping by the other columns, with an aggregate of a CASE for each value.
Bound Binder::pivot(const TableReference& written) {
  Query rows{.at = written.at};
  rows.select.from = written.operands;
  const auto& key = written.expression.value();
  {
    const Entered source(*this);
    table(written.operands[0]);
    for (const auto& column : scope_->ranges.back().columns) {
      const auto uses = [&](const SelectItem& item) { return mentions(item.value, column.name); };
      if (mentions(key, column.name) || std::ranges::any_of(written.aggregates, uses)) continue;
      rows.select.groups.push_back(
          rows.select.items.emplace_back(SelectItem{name_of(column.name, written.at)}).value);
    }
    if (scope_->ranges.back().is_open) rows.select.items.push_back({make(Kind::Star, written.at)});
  }
  for (const auto& choice : written.choices) {
    for (auto [call, alias] : written.aggregates) {
      if (call.kind != Kind::Call || call.operands.size() != 1) {
        throw Error(call.at, "PIVOT takes aggregates of one value");
      }
      auto argument =
          call.operands[0].kind == Kind::Star ? make(Kind::Number, call.at, "1") : call.operands[0];
      call.operands[0] = make(Kind::Case, call.at, "",
                              list_of(make(Kind::Compare, call.at, "=", list_of(key, choice.value)),
                                      std::move(argument), make(Kind::Null, call.at)));
      const auto name = !choice.alias.empty()               ? choice.alias
                        : choice.value.kind == Kind::String ? pg::quote_literal(choice.value.text)
                                                            : choice.value.text;
      rows.select.items.push_back({std::move(call), alias.empty() ? name : name + '_' + alias});
    }
  }
  return derived_table(query(rows), written.alias, written.columns);
}

Bound Binder::table(const TableReference& written) {
  switch (written.kind) {
    case TableReference::Kind::Table: return stored_table(written);
    case TableReference::Kind::Join: return join(written);
    case TableReference::Kind::Function: return table_function(written);
    case TableReference::Kind::Pivot: return pivot(written);
    case TableReference::Kind::Query: break;
  }
  auto* scope = scope_;
  const bool is_lateral = written.modifier == "LATERAL";
  const bool was_hidden = std::exchange(scope->is_hidden, !is_lateral);
  auto rows = query(*written.query);
  scope->is_hidden = was_hidden;
  auto from = derived_table(std::move(rows), written.alias, written.columns);
  return is_lateral ? phrase("LATERAL $1", list_of(std::move(from))) : std::move(from);
}

}  // namespace convoy::sql
