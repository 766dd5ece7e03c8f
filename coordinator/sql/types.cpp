#include "coordinator/sql/types.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy::sql {
namespace {

// The numbers in the parentheses that come next, if any do. A star is the largest precision.
std::vector<int32_t> take_sizes(Cursor& cursor) {
  std::vector<int32_t> sizes;
  if (!cursor.peek().is_parentheses()) return sizes;
  for (const auto part : split(cursor.peek().children)) {
    const auto size = part.size() == 1 && part[0].is("*") ? 38 : parse_integer(print(part));
    if (!size || *size > 1 << 30) return {};
    sizes.push_back(static_cast<int32_t>(*size));
  }
  cursor.take();
  return sizes;
}

ValueType plain(TypeKind kind, std::string name) {
  return {kind, -1, std::move(name),
          kind != TypeKind::Text && kind != TypeKind::Bytea && kind != TypeKind::Other};
}

// For types whose declared size PostgreSQL has no use for.
ValueType unsized(Cursor& cursor, TypeKind kind, std::string name) {
  if (cursor.peek().is_parentheses()) cursor.take();
  return plain(kind, std::move(name));
}

ValueType character_type(Cursor& cursor, bool varying) {
  auto sizes = take_sizes(cursor);
  if (sizes.empty() && varying) return plain(TypeKind::Text, "character varying");
  const int32_t length = sizes.empty() ? 1 : sizes[0];
  return {TypeKind::Text, length + 4,
          fmt::format("character{}({})", varying ? " varying" : "", length)};
}

ValueType decimal_type(Cursor& cursor) {
  const bool any_scale = cursor.peek().children.size() == 1 && cursor.peek().children[0].is("*");
  auto sizes = take_sizes(cursor);
  if (sizes.empty() || any_scale) return plain(TypeKind::Numeric, "numeric");
  sizes.resize(2);
  return {TypeKind::Numeric, (std::min(sizes[0], 1001) << 16 | (sizes[1] & 0x7FF)) + 4,
          fmt::format("numeric({},{})", sizes[0], sizes[1]), true};
}

ValueType time_type(Cursor& cursor, bool with_date) {
  const auto sizes = take_sizes(cursor);
  const bool zoned = cursor.accept({"WITH", "TIME", "ZONE"});
  cursor.accept({"WITHOUT", "TIME", "ZONE"});
  auto kind = zoned ? TypeKind::Other : TypeKind::Time;
  if (with_date) kind = zoned ? TypeKind::TimestampTz : TypeKind::Timestamp;
  return {kind, sizes.empty() ? -1 : sizes[0],
          fmt::format("time{}{} with{} time zone", with_date ? "stamp" : "",
                      sizes.empty() ? "" : fmt::format("({})", sizes[0]), zoned ? "" : "out"),
          true};
}

ValueType period_type(Cursor& cursor) {
  const size_t at = cursor.peek().byte_offset;
  Cursor inner(cursor.parentheses("the period's type"));
  switch (take_type(inner, Dialect::Teradata).value_or(ValueType()).kind) {
    case TypeKind::Date: return plain(TypeKind::Other, "daterange");
    case TypeKind::Timestamp: return plain(TypeKind::Other, "tsrange");
    case TypeKind::TimestampTz: return plain(TypeKind::Other, "tstzrange");
    default: throw Error(at, "PERIOD(TIME) has no PostgreSQL type", "use two TIME columns");
  }
}

std::optional<ValueType> take_number_type(Cursor& cursor, Dialect dialect) {
  if (cursor.accept_any({"BYTEINT", "SMALLINT"})) return plain(TypeKind::Int2, "smallint");
  if (cursor.accept_any({"INTEGER", "INT"})) return plain(TypeKind::Int4, "integer");
  if (cursor.accept({"BIGINT"})) return plain(TypeKind::Int8, "bigint");
  if (cursor.accept_any({"DECIMAL", "DEC", "NUMERIC", "NUMBER"})) return decimal_type(cursor);
  // Teradata's REAL and FLOAT(n) have eight bytes.
  const bool is_float = cursor.peek().is("FLOAT") &&
                        (dialect == Dialect::Teradata || !cursor.peek(1).is_parentheses());
  if (is_float || (cursor.peek().is("REAL") && dialect == Dialect::Teradata)) {
    cursor.take();
    return unsized(cursor, TypeKind::Float8, "double precision");
  }
  if (cursor.accept({"DOUBLE", "PRECISION"})) return plain(TypeKind::Float8, "double precision");
  return std::nullopt;
}

}  // namespace

// PostgreSQL keeps the fields and the precision of seconds, and has no limit on the first field.
ValueType take_interval_fields(Cursor& cursor) {
  std::string name = "interval";
  if (cursor.peek().is_parentheses()) name += print(cursor.take());
  for (bool first = true;
       cursor.peek().is_any({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}); first = false) {
    const auto field = lower(cursor.take()[0].text);
    name += " " + field;
    const auto sizes = take_sizes(cursor);
    if (field == "second" && sizes.size() == (first ? 2 : 1)) {
      name += fmt::format("({})", sizes.back());
    }
    if (!cursor.accept({"TO"})) break;
    name += " to";
  }
  return {TypeKind::Other, -1, name, true};
}

std::optional<ValueType> take_type(Cursor& cursor, Dialect dialect) {
  if (cursor.peek(1).is(".") ||
      (cursor.peek().is_any({"CHAR", "CHARACTER"}) && cursor.peek(1).is("SET"))) {
    return std::nullopt;
  }
  if (auto number = take_number_type(cursor, dialect)) return number;
  if (cursor.accept_any({"CLOB", "TEXT"}) || cursor.accept({"CHARACTER", "LARGE", "OBJECT"}) ||
      cursor.accept({"LONG", "VARCHAR"}) || cursor.accept({"LONG", "VARGRAPHIC"})) {
    return unsized(cursor, TypeKind::Text, "text");
  }
  if (cursor.accept_any({"VARCHAR", "VARGRAPHIC"})) return character_type(cursor, true);
  if (cursor.accept_any({"CHAR", "CHARACTER", "GRAPHIC"})) {
    return character_type(cursor, cursor.accept({"VARYING"}));
  }
  if (cursor.accept_any({"BYTE", "VARBYTE", "BLOB"}) ||
      cursor.accept({"BINARY", "LARGE", "OBJECT"})) {
    return unsized(cursor, TypeKind::Bytea, "bytea");
  }
  if (cursor.accept({"JSON"})) return unsized(cursor, TypeKind::Other, "json");
  if (cursor.accept_any({"XML", "XMLTYPE"})) return unsized(cursor, TypeKind::Other, "xml");
  if (cursor.accept({"DATE"})) return plain(TypeKind::Date, "date");
  if (cursor.accept({"TIME"})) return time_type(cursor, false);
  if (cursor.accept({"TIMESTAMP"})) return time_type(cursor, true);
  if (cursor.accept({"INTERVAL"})) return take_interval_fields(cursor);
  if (cursor.peek(1).is_parentheses() && cursor.accept({"PERIOD"})) return period_type(cursor);
  return std::nullopt;
}

bool take_type_attribute(Cursor& cursor, std::string& format) {
  const auto argument = cursor.peek(1).string_value();
  if (argument && cursor.peek().is("FORMAT")) format = *argument;
  if (argument && cursor.peek().is_any({"FORMAT", "TITLE"})) return !cursor.take(2).empty();
  if (cursor.accept({"CHARACTER", "SET"}) || cursor.accept({"CHAR", "SET"})) {
    return !cursor.take().empty();
  }
  if (cursor.peek().is("NAMED") && cursor.peek(1).is_name()) return !cursor.take(2).empty();
  return cursor.accept_any({"CASESPECIFIC", "CS"}) || cursor.accept({"NOT", "CASESPECIFIC"}) ||
         cursor.accept({"NOT", "CS"});
}

}  // namespace convoy::sql
