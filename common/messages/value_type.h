#pragma once

// Members correspond by position to the fields of proto/value_type.capnp.

#include <cstdint>
#include <string>

namespace convoy {

// The types with a native encoder. `Other` goes to the server as text.
enum class TypeKind : uint16_t {
  Other,
  Bool,
  Int2,
  Int4,
  Int8,
  Float4,
  Float8,
  Numeric,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  Text,
  Uuid,
  Bytea
};

constexpr bool is_integer(TypeKind kind) {
  return kind >= TypeKind::Int2 && kind <= TypeKind::Int8;
}
constexpr bool is_number(TypeKind kind) {
  return kind >= TypeKind::Int2 && kind <= TypeKind::Numeric;
}
constexpr bool is_temporal(TypeKind kind) {
  return kind >= TypeKind::Date && kind <= TypeKind::TimestampTz;
}

// When two texts count as the same. Each is looser than the one before it.
enum class Equality : uint16_t {
  Exact,
  IgnoresBlanks,  // At their ends, as a CASESPECIFIC column does.
  IgnoresCase,    // And those blanks too.
};

// Types that only the server can judge, but whose usual values a worker can put into binary form.
enum class BinaryForm : uint16_t {
  None,
  Label,  // Its text: an enum, or json.
  Jsonb,
  Inet,
  Interval
};

// A PostgreSQL type; for a domain, the type beneath it.
struct ValueType {
  TypeKind kind = TypeKind::Other;
  int32_t modifier = -1;  // PostgreSQL's typmod.
  std::string name;       // As written in SQL, with the modifier.
  bool blank_is_null = false;
  Equality equality = Equality::Exact;
  // If the kind is Other. For an array, these three describe its elements.
  BinaryForm binary_form = BinaryForm::None;
  TypeKind element_kind = TypeKind::Other;
  uint32_t element_oid = 0;
};

}  // namespace convoy
