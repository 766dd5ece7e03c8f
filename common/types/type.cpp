#include "common/types/type.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy {
namespace {

using Kind = Type::Kind;

// PostgreSQL's modifier of a text or numeric type counts the four bytes of a value's header.
constexpr int32_t header_bytes = 4;

Type of_other(const ValueType& type) {
  const auto& name = type.name;
  if (name.ends_with("[]")) return Type::other(name);
  if (name.starts_with("interval")) return Type::other(name, Kind::Interval);
  const bool is_period = name == "daterange" || name == "tsrange" || name == "tstzrange";
  return Type::other(name, is_period ? Kind::Period : Kind::Other);
}

}  // namespace

Type Type::integer(int32_t digits) {
  return {Kind::Integer, digits, 0, digits <= 5 ? 2 : digits <= 10 ? 4 : 8};
}

Type Type::of(const ValueType& type) {
  const int32_t size = type.modifier < 0 ? any : type.modifier - header_bytes;
  switch (type.kind) {
    case TypeKind::Bool: return {Kind::Boolean};
    case TypeKind::Int2: return integer(5);
    case TypeKind::Int4: return integer(10);
    case TypeKind::Int8: return integer(19);
    case TypeKind::Float4: return {.kind = Kind::Float, .bytes = 4};
    case TypeKind::Float8: return floating();
    case TypeKind::Numeric:
      // A negative scale has the highest of its eleven bits set.
      return size < 0 || (size & 0x400) != 0 ? decimal() : decimal(size >> 16, size & 0x7FF);
    case TypeKind::Date: return {Kind::Date};
    case TypeKind::Time: return {Kind::Time, any, type.modifier};
    case TypeKind::Timestamp: return {Kind::Timestamp, any, type.modifier};
    case TypeKind::TimestampTz: return {Kind::TimestampTz, any, type.modifier};
    case TypeKind::Text: {
      const bool is_fixed = type.name.starts_with("character(") || type.name == "bpchar";
      return {
          .kind = is_fixed ? Kind::Char : Kind::Varchar, .length = size, .equality = type.equality};
    }
    default: return of_other(type);
  }
}

Type Type::unbounded() const {
  auto type = *this;
  if (!is(Kind::Integer)) type.length = type.scale = any;
  return type;
}

Type Type::plain() const {
  auto type = *this;
  type.format.clear();
  type.is_uppercase = type.has_default_collation = false;
  type.equality = std::max(equality, Equality::IgnoresBlanks);
  return type;
}

std::string Type::sql() const {
  const auto digits = scale < 0 ? "" : fmt::format("({})", scale);
  switch (kind) {
    case Kind::Unknown:
    case Kind::Null: return "text";
    case Kind::Boolean: return "boolean";
    case Kind::Integer: return bytes == 2 ? "smallint" : bytes == 4 ? "integer" : "bigint";
    case Kind::Decimal:
      return length < 0 ? "numeric" : fmt::format("numeric({},{})", length, scale);
    case Kind::Float: return bytes == 4 ? "real" : "double precision";
    case Kind::Char: return length < 0 ? "bpchar" : fmt::format("character({})", length);
    case Kind::Varchar: return length < 0 ? "text" : fmt::format("character varying({})", length);
    case Kind::Date: return "date";
    case Kind::Time: return fmt::format("time{} without time zone", digits);
    case Kind::Timestamp: return fmt::format("timestamp{} without time zone", digits);
    case Kind::TimestampTz: return fmt::format("timestamp{} with time zone", digits);
    default: return name;
  }
}

ValueType Type::value_type() const {
  const auto with = [&](TypeKind stored, int32_t modifier = -1) {
    return ValueType{stored, modifier, sql(), true};
  };
  switch (kind) {
    case Kind::Boolean: return with(TypeKind::Bool);
    case Kind::Integer:
      return with(bytes == 2 ? TypeKind::Int2 : bytes == 4 ? TypeKind::Int4 : TypeKind::Int8);
    case Kind::Decimal:
      return with(TypeKind::Numeric, length < 0 ? -1 : (length << 16 | scale) + header_bytes);
    case Kind::Float: return with(bytes == 4 ? TypeKind::Float4 : TypeKind::Float8);
    case Kind::Date: return with(TypeKind::Date);
    case Kind::Time: return with(TypeKind::Time, scale);
    case Kind::Timestamp: return with(TypeKind::Timestamp, scale);
    case Kind::TimestampTz: return with(TypeKind::TimestampTz, scale);
    case Kind::Interval: return with(TypeKind::Other);
    case Kind::Period:
    case Kind::Other:
      if (name == "uuid") return with(TypeKind::Uuid);
      return {name == "bytea" ? TypeKind::Bytea : TypeKind::Other, -1, name};
    default:
      return {TypeKind::Text, length < 0 ? -1 : length + header_bytes, sql(), false, equality};
  }
}

}  // namespace convoy
