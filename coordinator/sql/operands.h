#pragma once

// What the catalog knows of the values in translated SQL.

#include <functional>

#include "coordinator/sql/node.h"

namespace convoy::sql {

enum Oid : uint16_t {
  NoOid = 0,
  NameOid = 19,
  BigintOid = 20,
  SmallintOid = 21,
  IntegerOid = 23,
  TextOid = 25,
  RealOid = 700,
  DoubleOid = 701,
  CharOid = 1042,
  VarcharOid = 1043,
  DateOid = 1082,
  TimeOid = 1083,
  TimestampOid = 1114,
  TimestampTzOid = 1184,
  IntervalOid = 1186,
  NumericOid = 1700,
};

struct FoundType {
  bool is_exact_number() const {
    return oid == SmallintOid || oid == IntegerOid || oid == BigintOid || oid == NumericOid;
  }
  bool is_float() const { return oid == RealOid || oid == DoubleOid; }
  bool is_number() const { return is_exact_number() || is_float(); }
  bool has_date() const { return oid == DateOid || oid == TimestampOid || oid == TimestampTzOid; }
  bool is_temporal() const { return has_date() || oid == TimeOid; }
  bool is_text() const {
    return oid == TextOid || oid == VarcharOid || oid == CharOid || oid == NameOid;
  }

  uint32_t oid = NoOid;
  int32_t modifier = -1;
};

struct Operands {
  FoundType type_of(Span value) const;
  // The same, where a wrong guess would give a wrong result and no error.
  FoundType needed_type_of(Span value) const;
  // The FORMAT that the value carries, if any.
  std::string format_of(Span value) const;
  // A number, date or time as the text that Teradata makes of it. Nothing for any other value.
  std::optional<Nodes> as_text(Span value, bool keeps_blanks) const;

  std::function<FoundType(Span value)> find_type;
  std::function<std::string(Span column)> find_format;
  std::function<void(Span value)> miss_type;
};

// A CHAR(n) as text with its padding, which a cast would drop.
Nodes with_padding(Span value);
// (year - 1900) * 10000 + month * 100 + day.
Nodes as_integer_date(Span date);

}  // namespace convoy::sql
