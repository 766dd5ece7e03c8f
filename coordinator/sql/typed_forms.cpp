#include "coordinator/sql/typed_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/clauses.h"
#include "coordinator/sql/dates.h"

namespace convoy::sql {
namespace {

constexpr uint32_t integer_oid = 23;
constexpr uint32_t date_oid = 1082;
constexpr uint32_t interval_oid = 1186;

bool is_exact_number(uint32_t oid) { return oid == 20 || oid == 21 || oid == 23 || oid == 1700; }
bool has_date(uint32_t oid) { return oid == date_oid || oid == 1114 || oid == 1184; }

// Of an interval type with one field, by the bits of its modifier.
std::string_view count_pattern(int32_t modifier) {
  switch (modifier >> 16) {
    case 1 << 1: return "extract(year FROM $1) * 12 + extract(month FROM $1)";
    case 1 << 2: return "extract(year FROM $1)";
    case 1 << 3: return "extract(day FROM $1)";
    case 1 << 10: return "div(extract(epoch FROM $1), 3600)";
    case 1 << 11: return "div(extract(epoch FROM $1), 60)";
    case 1 << 12: return "extract(epoch FROM $1)";
    default: return {};
  }
}

// Whoever put them in has seen to their types.
bool has_parameters(Span value) {
  return std::any_of(value.begin(), value.end(), [](const Node& node) {
    return node.kind == Node::Kind::Field ||
           (node.kind == Node::Kind::Word && node.text.starts_with('$')) ||
           has_parameters(node.children);
  });
}

FoundType type_of(Span value, const TypeFinder& find_type) {
  if (value.size() == 1 && value[0].kind == Node::Kind::Number) return {integer_oid};
  if (value.empty() || (value.size() == 1 && value[0].kind == Node::Kind::String) ||
      has_parameters(value)) {
    return {};
  }
  return find_type(value);
}

// What to cast instead of the operand, where PostgreSQL has no such cast.
std::string cast_pattern(Span operand, Span type, const TypeFinder& find_type) {
  // An integer date is (year - 1900) * 10000 + month * 100 + day.
  if (type.size() == 1 && type[0].is("DATE") && is_exact_number(type_of(operand, find_type).oid)) {
    return replace_all("make_date(N / 10000, N / 100 % 100, N % 100)", "N",
                       "(trim_scale($1)::text::integer + 19000000)");
  }
  if (type.size() == 2 && type[0].is("INTERVAL") && is_interval_field(type[1]) &&
      is_exact_number(type_of(operand, find_type).oid)) {
    return "($1) * INTERVAL '1' " + type[1].text;
  }
  if (!type[0].is_any({"SMALLINT", "INTEGER", "BIGINT", "NUMERIC"})) return {};
  const auto from = type_of(operand, find_type);
  if (from.oid == date_oid) return "to_char($1, 'YYYYMMDD')::integer - 19000000";
  return std::string(from.oid == interval_oid ? count_pattern(from.modifier) : "");
}

void resolve_call(Node& name, Nodes& arguments, const TypeFinder& find_type) {
  const size_t at = name.byte_offset;
  if (name.is("CAST")) {
    const auto parts = split(arguments, "AS");
    if (parts.size() != 2 || parts[1].empty()) return;
    const auto pattern = cast_pattern(parts[0], parts[1], find_type);
    if (!pattern.empty()) arguments = compose(pattern + " AS $2", parts, at);
  } else if (split(arguments).size() != 1) {
    return;
  } else if (name.is("TRUNC") && has_date(type_of(arguments, find_type).oid)) {
    name.text = "CAST";
    arguments = compose("($1) AS date", {arguments}, at);
  } else if (name.is_any({"TRIM", "LTRIM", "RTRIM"})) {
    const auto operand = split(arguments, "FROM").back();
    const uint32_t oid = type_of(operand, find_type).oid;
    if (!is_exact_number(oid) && !has_date(oid) && oid != 701 && oid != 1083) return;
    arguments = compose("$1 ($2)::text",
                        {Span(arguments).first(arguments.size() - operand.size()), operand}, at);
  }
}

// The size of the product that `nodes` start with.
size_t first_term(Span nodes) {
  Cursor cursor(nodes);
  do {
    if (cursor.peek().is_name() && !is_keyword(cursor.peek())) {
      cursor.dotted_name("a name");
      if (cursor.peek().is_parentheses()) cursor.take();
    } else if (cursor.peek().is_parentheses() || cursor.peek().kind == Node::Kind::Number) {
      cursor.take();
    } else {
      return 0;
    }
  } while (cursor.accept({"*"}) || cursor.accept({"/"}) || cursor.accept({"%"}) ||
           cursor.accept({"::"}));
  const bool goes_on =
      cursor.peek().is_any({"OVER", "FILTER"}) || cursor.peek().kind == Node::Kind::String;
  return goes_on ? 0 : nodes.size() - cursor.rest().size();
}

// PostgreSQL adds only an integer to a date, and no bigint or numeric.
void resolve_day_counts(Nodes& nodes, const TypeFinder& find_type) {
  for (size_t i = 1; i + 1 < nodes.size(); ++i) {
    if (!nodes[i].is("+") && !nodes[i].is("-")) continue;
    const auto days = Span(nodes).subspan(i + 1, first_term(Span(nodes).subspan(i + 1)));
    const auto before = Span(nodes).first(i);
    const uint32_t oid = type_of(days, find_type).oid;
    if ((oid != 20 && oid != 1700) ||
        type_of(before.subspan(start_of_last_sum(before)), find_type).oid != date_oid) {
      continue;
    }
    nodes = compose("$1 trim_scale($2)::text::integer $3",
                    {Span(nodes).first(i + 1), days, Span(nodes).subspan(i + 1 + days.size())},
                    nodes[i].byte_offset);
  }
}

}  // namespace

void resolve_typed_forms(Nodes& nodes, const TypeFinder& find_type) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    auto& node = nodes[i];
    if (node.kind != Node::Kind::Group || is_subquery(node)) continue;
    resolve_typed_forms(node.children, find_type);
    if (std::exchange(node.keeps_date, false)) {
      if (type_of({node.children.data(), 1}, find_type).oid != date_oid) continue;
      node.children = compose("CAST($1 AS date)", {node.children}, node.byte_offset);
    } else if (i > 0 && (i == 1 || !nodes[i - 2].is("."))) {
      resolve_call(nodes[i - 1], node.children, find_type);
    }
  }
  resolve_day_counts(nodes, find_type);
}

}  // namespace convoy::sql
