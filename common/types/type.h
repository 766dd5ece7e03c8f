#pragma once

// The type of a value in a script's SQL: PostgreSQL's, with what Teradata knows besides.

#include <cstdint>
#include <string>

#include "common/messages/value_type.h"

namespace convoy {

struct Type {
  enum class Kind : uint8_t {
    Unknown,  // No catalog could be asked, so no rule applies to the value.
    Null,     // Of a bare NULL, which fits anywhere.
    Boolean,
    Integer,
    Decimal,
    Float,
    Char,
    Varchar,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Interval,
    Period,
    Other
  };
  static constexpr int32_t any = -1;

  Kind kind = Kind::Unknown;
  // Characters of text, or digits of a number. An integer has those of Teradata's type: 3, 5, 10
  // or 19.
  int32_t length = any;
  int32_t scale = any;  // Digits after the point, also of seconds.
  int32_t bytes = 0;    // Of PostgreSQL's integer or float.
  std::string name;     // PostgreSQL's, for the last three kinds.
  std::string format;
  Equality equality = Equality::IgnoresCase;
  bool is_uppercase = false;
  bool has_default_collation = false;
  // Teradata's NUMBER: its size limits what it stores, and not what is computed from it.
  bool has_floating_point = false;

  static Type integer(int32_t digits = 10);
  static Type decimal(int32_t digits = any, int32_t decimals = any) {
    return {Kind::Decimal, digits, decimals};
  }
  static Type floating() { return {.kind = Kind::Float, .bytes = 8}; }
  static Type varchar(int32_t characters = any) { return {Kind::Varchar, characters}; }
  static Type other(std::string postgres_name, Kind kind = Kind::Other) {
    return {.kind = kind, .name = std::move(postgres_name)};
  }
  static Type of(const ValueType& type);

  bool is(Kind wanted) const { return kind == wanted; }
  bool is_exact_number() const { return is(Kind::Integer) || is(Kind::Decimal); }
  bool has_fixed_point() const { return is_exact_number() && length >= 0 && !has_floating_point; }
  bool is_number() const { return is_exact_number() || is(Kind::Float); }
  bool is_text() const { return is(Kind::Char) || is(Kind::Varchar); }
  bool is_timestamp() const { return is(Kind::Timestamp) || is(Kind::TimestampTz); }
  bool has_date() const { return is(Kind::Date) || is_timestamp(); }
  bool is_temporal() const { return has_date() || is(Kind::Time); }
  bool is_known() const { return kind > Kind::Null; }

  // Without the size or precision that would cut or round a value.
  Type unbounded() const;
  // Without what a computed value does not inherit from a column.
  Type plain() const;
  std::string sql() const;
  ValueType value_type() const;
};

}  // namespace convoy
