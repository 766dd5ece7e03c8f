#include "coordinator/sql/typed_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/clauses.h"
#include "coordinator/sql/date_literals.h"
#include "coordinator/sql/dates.h"
#include "coordinator/sql/typed_operators.h"

namespace convoy::sql {
namespace {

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

// Whether the first `length` characters of the ISO text of a date or time end with a whole part.
bool ends_with_part(const FoundType& type, int64_t length) {
  if (type.oid == TimeOid) return length == 2 || length == 5 || length >= 8;
  return length == 4 || length == 7 || length == 10 || length == 11 || length == 13 ||
         length == 16 || length >= (type.oid == DateOid ? 10 : 19);
}

std::optional<Nodes> printed_operand(Span operand, Span type, const Operands& operands) {
  const auto from = operands.needed_type_of(operand);
  const auto length =
      type.back().is_parentheses() ? parse_integer(print(type.back().children)) : std::nullopt;
  if (from.is_temporal() && length && operands.format_of(operand).empty() &&
      !ends_with_part(from, *length)) {
    throw Error(
        operand[0].byte_offset,
        fmt::format("{} characters would cut this date or time in the middle of a part", *length),
        "give its FORMAT here, as in CAST(CAST(d AS FORMAT 'YYYYMMDD') AS CHAR(8))");
  }
  const auto inner = operand[0].is_parentheses() ? Span(operand[0].children) : operand;
  const bool is_joined_text =
      inner.size() == 2 && inner[0].is("CAST") && split(inner[1].children, "||").size() > 1;
  if (from.oid == CharOid && is_joined_text) return with_padding(operand);
  return operands.as_text(operand, false);
}

// What to cast instead of the operand, where PostgreSQL has no such cast or another one.
std::optional<Nodes> cast_operand(const Node& cast, Span operand, Span type,
                                  const Operands& operands) {
  const auto fill = [&](std::string_view pattern) {
    return compose(pattern, {operand}, cast.byte_offset);
  };
  if (type.size() == 1 && type[0].is("DATE") && operands.type_of(operand).is_exact_number()) {
    return fill(replace_all("make_date(N / 10000, N / 100 % 100, N % 100)", "N",
                            "(trim_scale($1)::text::integer + 19000000)"));
  }
  if (cast.is_teradata && type[0].is_any({"DATE", "TIMESTAMP"}) &&
      operands.type_of(operand).is_text()) {
    return fill(fmt::format(R"(regexp_replace($1, '{}', E'\\& needs a FORMAT'))", unclear_date));
  }
  if (type.size() == 2 && type[0].is("INTERVAL") && is_interval_field(type[1]) &&
      operands.type_of(operand).is_exact_number()) {
    return fill("($1) * INTERVAL '1' " + type[1].text);
  }
  if (cast.is_teradata && type[0].is_any({"CHARACTER", "TEXT"}) && type.back().text != "[") {
    return printed_operand(operand, type, operands);
  }
  if (!type[0].is_any({"SMALLINT", "INTEGER", "BIGINT", "NUMERIC"})) return std::nullopt;
  const bool cuts = cast.is_teradata && !type[0].is("NUMERIC");
  const auto from = cuts ? operands.needed_type_of(operand) : operands.type_of(operand);
  if (from.oid == DateOid) return as_integer_date(operand);
  if (cuts && (from.oid == NumericOid || from.is_float())) return fill("trunc($1)");
  const auto count = from.oid == IntervalOid ? count_pattern(from.modifier) : "";
  return count.empty() ? std::nullopt : std::optional(fill(count));
}

// Teradata counts the positions in an integer's text from the left edge of its type's full width.
std::optional<Nodes> text_to_cut(Span value, const Operands& operands) {
  const auto type = operands.type_of(value);
  if (!type.is_number() || !operands.format_of(value).empty()) return operands.as_text(value, true);
  if (type.oid != IntegerOid && type.oid != BigintOid) return std::nullopt;
  return compose(fmt::format("lpad(CAST($1 AS text), {})", type.oid == IntegerOid ? 11 : 20),
                 {value}, value[0].byte_offset);
}

// What to pass instead of a function's first argument.
std::optional<Nodes> first_argument(const Node& name, Span value, size_t count,
                                    const Operands& operands) {
  if (name.is_any({"ROUND", "TRUNC"}) && count == 2 && operands.type_of(value).is_float()) {
    return compose("CAST($1 AS numeric)", {value}, name.byte_offset);
  }
  if (name.is_any({"LPAD", "RPAD"})) return operands.as_text(value, false);
  if (!name.is_any({"SUBSTR", "SUBSTRING", "LEFT", "RIGHT", "UPPER", "LOWER", "CHAR_LENGTH",
                    "CHARACTER_LENGTH", "STRPOS"})) {
    return std::nullopt;
  }
  if (name.is_teradata && operands.type_of(value).oid == CharOid) return with_padding(value);
  return name.is_any({"SUBSTR", "SUBSTRING"}) ? text_to_cut(value, operands) : std::nullopt;
}

void resolve_call(Node& name, Nodes& arguments, const Operands& operands) {
  const size_t at = name.byte_offset;
  const auto list = split(arguments);
  if (list.empty() || list[0].empty()) return;
  if (name.is("CAST")) {
    const auto parts = split(arguments, "AS");
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) return;
    if (const auto operand = cast_operand(name, parts[0], parts[1], operands)) {
      arguments = compose("$1 AS $2", {*operand, parts[1]}, at);
    }
  } else if (name.is("TRUNC") && list.size() == 1 && operands.type_of(arguments).has_date()) {
    name.text = "CAST";
    arguments = compose("($1) AS date", {arguments}, at);
  } else if (name.is_any({"TRIM", "LTRIM", "RTRIM"}) && list.size() == 1) {
    const auto operand = split(arguments, "FROM").back();
    if (const auto text = operands.as_text(operand, true)) {
      arguments = compose("$1 $2", {list[0].first(list[0].size() - operand.size()), *text}, at);
    }
  } else if (const auto first = split(list[0], "FROM")[0];
             const auto value = first_argument(name, first, list.size(), operands)) {
    const bool stays_padded = operands.type_of(first).oid == CharOid &&
                              !name.is_any({"CHAR_LENGTH", "CHARACTER_LENGTH", "STRPOS"});
    arguments = compose("$1 $2", {*value, Span(arguments).subspan(first.size())}, at);
    if (!stays_padded) return;
    // As a bpchar, it still compares without its padding.
    arguments = compose("$1($2) AS bpchar", {{&name, 1}, arguments}, at);
    name.text = "CAST";
  }
}

}  // namespace

void resolve_typed_forms(Nodes& nodes, const Operands& operands) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    auto& node = nodes[i];
    if (node.kind != Node::Kind::Group || is_subquery(node)) continue;
    resolve_typed_forms(node.children, operands);
    if (std::exchange(node.keeps_date, false)) {
      if (operands.needed_type_of({node.children.data(), 1}).oid != DateOid) continue;
      node.children = compose("CAST($1 AS date)", {node.children}, node.byte_offset);
    } else if (i > 0 && (i == 1 || !nodes[i - 2].is("."))) {
      resolve_call(nodes[i - 1], node.children, operands);
    }
  }
  resolve_operators(nodes, operands);
}

}  // namespace convoy::sql
