#include "coordinator/sql/bind/bound.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

// An alias that is used twice in the next one, and so on, doubles the tree each time.
constexpr size_t most_nodes = 300'000;

}  // namespace

void Bound::summarize() {
  if (operands.empty()) return;
  size = 1;
  scopes = 0;
  windows = 0;
  has_aggregate = has_fields = false;
  for (const auto& operand : operands) {
    size += operand.size;
    scopes |= operand.scopes;
    windows = std::max(windows, operand.windows);
    has_aggregate |= operand.has_aggregate;
    has_fields |= operand.has_fields;
    is_volatile |= operand.is_volatile;
    if (anchor.empty()) anchor = operand.anchor;
    if (at == 0) at = operand.at;
  }
  if (size > most_nodes) {
    throw Error(at, fmt::format("the statement grows past the limit of {} operations", most_nodes),
                "compute a part of it in a derived table");
  }
  windows += is(Kind::Window) ? 1 : 0;
  has_aggregate |= is(Kind::Aggregate);
  if (!is(Kind::Query)) return;
  // `index` is the query's own depth.
  scopes &= (uint64_t{1} << index) - 1;
  windows = 0;
  has_aggregate = false;
  anchor.clear();
}

bool Bound::is_same(const Bound& other) const {
  const bool is_typed = is(Kind::Convert) || is(Kind::Null) || is(Kind::Literal);
  const bool has_same_text = is(Kind::Field) ? same_word(text, other.text) : text == other.text;
  return kind == other.kind && size == other.size && has_same_text && index == other.index &&
         conversion.format == other.conversion.format &&
         conversion.keeps_blanks == other.conversion.keeps_blanks &&
         conversion.gives_null == other.conversion.gives_null &&
         (!is(Kind::Key) || type.equality == other.type.equality) &&
         (!is_typed || type.sql() == other.type.sql()) &&
         std::equal(operands.begin(), operands.end(), other.operands.begin(), other.operands.end(),
                    [](const Bound& a, const Bound& b) { return a.is_same(b); });
}

Bound text_node(std::string text) { return {Bound::Kind::Text, {}, std::move(text)}; }

Bound literal(std::string text, Type type) {
  return {Bound::Kind::Literal, std::move(type), std::move(text)};
}

Bound pattern(std::string text, Type type, Bounds operands, Bound::Kind kind) {
  Bound made{kind, std::move(type), std::move(text), std::move(operands)};
  made.windows = kind == Bound::Kind::Window ? 1 : 0;
  made.has_aggregate = kind == Bound::Kind::Aggregate;
  made.summarize();
  return made;
}

Bound phrase(std::string text, Bounds operands) {
  return pattern(std::move(text), {}, std::move(operands));
}

Bound joined(Bounds parts, std::string_view separator, std::string_view start,
             std::string_view end) {
  std::string text(start);
  for (size_t i = 0; i < parts.size(); ++i) {
    text += fmt::format("{}${}", i > 0 ? separator : "", i + 1);
  }
  return phrase(text.append(end), std::move(parts));
}

Bound key_of(Bound value, Equality equality) {
  if (equality == Equality::Exact || !value.type.is_text()) return value;
  // upper() goes by the collation, and must do the same to both sides of a comparison.
  if (equality == Equality::IgnoresCase && value.scopes != 0 &&
      !(value.is(Bound::Kind::Column) && value.type.has_default_collation)) {
    auto type = value.type;
    Bounds operand;
    operand.push_back(std::move(value));
    value = pattern(R"(($1 COLLATE "default"))", std::move(type), std::move(operand));
  }
  Bound key{Bound::Kind::Key, Type::varchar()};
  key.type.equality = equality;
  key.operands.push_back(std::move(value));
  key.summarize();
  return key;
}

}  // namespace convoy::sql
