#include "coordinator/plan/layout/column_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/formats/field_layout.h"
#include "common/text.h"

namespace convoy::plan {
namespace {

using enum FieldKind;

struct TypeName {
  std::string_view name;
  FieldKind kind;
  uint64_t bytes;  // Before any size, fraction or zone.
};

// clang-format off
constexpr auto type_names = std::to_array<TypeName>({
    {"CHAR", Char, 1}, {"CHARS", Char, 1}, {"CHARACTER", Char, 1}, {"GRAPHIC", Char, 1},
    {"VARCHAR", VarChar, unlimited}, {"CHAR VARYING", VarChar, unlimited},
    {"CHARACTER VARYING", VarChar, unlimited}, {"VARGRAPHIC", VarChar, unlimited},
    {"LONG VARCHAR", VarChar, unlimited}, {"LONG VARGRAPHIC", VarChar, unlimited},
    {"VARDATE", VarChar, unlimited},
    {"CLOB", Clob, unlimited}, {"JSON", Clob, unlimited}, {"XML", Clob, unlimited},
    {"BYTE", Byte, 1}, {"VARBYTE", VarByte, unlimited}, {"BLOB", Blob, unlimited},
    {"BYTEINT", Integer, 1}, {"SMALLINT", Integer, 2}, {"INTEGER", Integer, 4}, {"INT", Integer, 4},
    {"BIGINT", Integer, 8},
    {"DECIMAL", Decimal, 0}, {"DEC", Decimal, 0}, {"NUMERIC", Decimal, 0}, {"NUMBER", Number, 18},
    {"FLOAT", Float, 8}, {"REAL", Float, 8}, {"DOUBLE", Float, 8}, {"DOUBLE PRECISION", Float, 8},
    {"INTDATE", IntDate, 4}, {"DATE", IntDate, 4}, {"ANSIDATE", AnsiDate, 10},
    {"TIME", Time, 8}, {"TIMESTAMP", Timestamp, 19},
    {"PERIOD DATE", PeriodDate, 8}, {"PERIOD TIME", PeriodTime, 12},
    {"PERIOD TIMESTAMP", PeriodTimestamp, 20},
});
// clang-format on

constexpr auto unit_names =
    std::to_array<std::string_view>({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"});
constexpr std::string_view with_zone = " WITH TIME ZONE";

int32_t size_or(const script::ColumnType& type, size_t index, int32_t otherwise) {
  if (index >= type.sizes.size()) return otherwise;
  return static_cast<int32_t>(std::clamp<int64_t>(type.sizes[index], -1, 1000));
}

uint64_t fraction_width(int32_t scale) { return scale > 0 ? scale + 1 : 0; }
bool is_fraction(int32_t scale) { return scale >= 0 && scale <= 6; }

// These return whether the type is valid.
bool size_interval(const script::ColumnType& type, FieldLayout& layout) {
  using Unit = IntervalUnit;
  for (size_t first = 0; first < unit_names.size(); ++first) {
    for (size_t last = first; last < (first < 2 ? 2 : unit_names.size()); ++last) {
      const auto to = last == first ? "" : fmt::format(" TO {}", unit_names[last]);
      if (type.name != fmt::format("INTERVAL {}{}", unit_names[first], to)) continue;
      layout.kind = Interval;
      layout.first_unit = static_cast<Unit>(first);
      layout.last_unit = static_cast<Unit>(last);
      layout.precision = size_or(type, 0, 2);
      layout.scale = layout.last_unit == Unit::Second ? size_or(type, 1, 6) : 0;
      layout.bytes = layout.precision + 1 + 3 * (last - first) + fraction_width(layout.scale);
      return layout.precision >= 1 && layout.precision <= 4 && is_fraction(layout.scale);
    }
  }
  return false;
}

bool size_decimal(const script::ColumnType& type, FieldLayout& layout) {
  const int32_t digits = layout.precision = size_or(type, 0, layout.kind == Number ? 38 : 5);
  layout.scale = size_or(type, 1, 0);
  const bool is_valid = digits >= 1 && digits <= 38 && layout.scale >= 0 && layout.scale <= digits;
  if (layout.kind == Decimal) {
    layout.bytes = 1;
    for (const int32_t most : {2, 4, 9, 18}) layout.bytes *= digits > most ? 2 : 1;
  } else if (digits == 38 && type.sizes.size() < 2) {
    layout.scale = -1;
  }
  return is_valid;
}

bool size_layout(const script::ColumnType& type, FieldLayout& layout) {
  std::string_view name = type.name;
  if (name.starts_with("INTERVAL")) return size_interval(type, layout);
  layout.has_zone = name.ends_with(with_zone);
  if (layout.has_zone) name.remove_suffix(with_zone.size());
  const auto* spelling = std::find_if(type_names.begin(), type_names.end(),
                                      [&](const TypeName& known) { return known.name == name; });
  if (spelling == type_names.end()) return false;
  const auto kind = layout.kind = spelling->kind;
  layout.bytes = spelling->bytes;
  if (kind == Time || kind == Timestamp || kind == PeriodTime || kind == PeriodTimestamp) {
    layout.scale = size_or(type, 0, 6);
    if (is_padded(kind)) layout.bytes += fraction_width(layout.scale);
    if (layout.has_zone) layout.bytes += is_padded(kind) ? 6 : 4;
    return is_fraction(layout.scale);
  }
  if (layout.has_zone) return false;
  if (kind == Decimal || kind == Number) return size_decimal(type, layout);
  if (type.deferred_by_name && (kind == Clob || kind == Blob)) {
    layout.kind = kind == Clob ? ClobByName : BlobByName;
  } else if ((is_character(kind) || is_bytes(kind)) && !type.sizes.empty()) {
    layout.bytes = std::max<int64_t>(type.sizes[0], 0);
  }
  return true;
}

// The parser keeps a type's words and sizes apart.
std::string spell(const script::ColumnType& type) {
  auto name = type.name;
  auto sizes = type.sizes;
  if (name.ends_with(" TO SECOND") && sizes.size() == 2) {
    name += fmt::format("({})", sizes.back());
    sizes.pop_back();
  }
  if (!sizes.empty()) {
    name.insert(std::min({name.find(" TO "), name.find(with_zone), name.size()}),
                fmt::format("({})", fmt::join(sizes, ",")));
  }
  return name.starts_with("PERIOD ") ? "PERIOD(" + name.substr(7) + ")" : name;
}

ValueType timed_type(const FieldLayout& layout, const char* word, TypeKind plain, TypeKind zoned) {
  return {
      layout.has_zone ? zoned : plain, layout.scale,
      fmt::format("{}({}) {} time zone", word, layout.scale, layout.has_zone ? "with" : "without"),
      true};
}

}  // namespace

FieldLayout layout_of(const script::ColumnType& type, const std::string& charset) {
  FieldLayout layout{.name = spell(type)};
  if (!size_layout(type, layout)) return {.name = layout.name, .bytes = 0};
  if (is_padded(layout.kind) && layout.kind != Char) {
    layout.bytes *= in_charset(" ", charset).size();
  }
  return layout;
}

ValueType type_of(const FieldLayout& layout) {
  if (is_bytes(layout.kind)) return {TypeKind::Bytea, -1, "bytea"};
  switch (layout.kind) {
    case Integer:
      if (layout.bytes <= 2) return {TypeKind::Int2, -1, "smallint", true};
      if (layout.bytes == 4) return {TypeKind::Int4, -1, "integer", true};
      return {TypeKind::Int8, -1, "bigint", true};
    case Decimal:
      return {TypeKind::Numeric, (layout.precision << 16 | layout.scale) + 4,
              fmt::format("numeric({},{})", layout.precision, layout.scale), true};
    case Number: return {TypeKind::Numeric, -1, "numeric", true};
    case Float: return {TypeKind::Float8, -1, "double precision", true};
    case IntDate:
    case AnsiDate: return {TypeKind::Date, -1, "date", true};
    case Time: return timed_type(layout, "time", TypeKind::Time, TypeKind::Other);
    case Timestamp:
      return timed_type(layout, "timestamp", TypeKind::Timestamp, TypeKind::TimestampTz);
    case Interval: return {TypeKind::Other, -1, "interval", true};
    case PeriodDate: return {TypeKind::Other, -1, "daterange", true};
    case PeriodTimestamp:
      return {TypeKind::Other, -1, layout.has_zone ? "tstzrange" : "tsrange", true};
    // PostgreSQL has no range of times.
    default: return SchemaField().type;
  }
}

}  // namespace convoy::plan
