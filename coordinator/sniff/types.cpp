#include "coordinator/sniff/types.h"

#include <fmt/core.h>

#include "common/failure.h"
#include "common/text.h"
#include "common/types/plain_types.h"

namespace convoy::sniff {
namespace {

using enum Evidence::Sign;
using Interest = Evidence::Interest;

ValueType text_type() { return SchemaField().type; }
ValueType timestamp_type(bool has_zone) {
  return has_zone ? ValueType{TypeKind::TimestampTz, -1, "timestamptz"}
                  : ValueType{TypeKind::Timestamp, -1, "timestamp"};
}
ValueType date_type() { return {TypeKind::Date, -1, "date"}; }

// As a number, 12% would be 12 or 0.12, and $5 beside 5 or €5 would lose its sign.
bool may_drop_units(const Evidence& seen, const DeclaredNotation& declared) {
  if (seen.units().size() != 1) return seen.units().empty();
  const auto& [unit, tally] = *seen.units().begin();
  return unit == "%" ? declared.is_hundredths.has_value() : tally[0] == seen[Number];
}

ValueType type_of_numbers(const Evidence& seen, const DeclaredNotation& declared) {
  const bool has_decimals = seen.marks().total() + seen[SureExponent] > 0;
  if (seen[Code] > 0 || seen[PlainNumber] == 0 || (seen[BareExponent] > 0 && !has_decimals) ||
      !may_drop_units(seen, declared)) {
    return text_type();
  }
  return seen[Fraction] > 0 || !seen.units().empty() ? ValueType{TypeKind::Numeric, -1, "numeric"}
                                                     : ValueType{TypeKind::Int8, -1, "bigint"};
}

ValueType type_of_dates(const Evidence& seen) {
  if (seen[Zone] > 0 && seen[Zone] < seen[Date]) return text_type();
  return seen[TimeOfDay] > 0 ? timestamp_type(seen[Zone] > 0) : date_type();
}

ValueType type_by_values(const Evidence& seen, const DeclaredNotation& declared) {
  if (seen[JsonArray] + seen[JsonObject] > 0) return {TypeKind::Other, -1, "jsonb"};
  if (seen[Conflict] > 0) return text_type();
  if (seen.are_all(Date)) return type_of_dates(seen);
  if (seen.are_all(Time)) return {TypeKind::Time, -1, "time"};
  if (seen.are_all(Uuid)) return {TypeKind::Uuid, -1, "uuid"};
  if (seen[JsonString] > 0) return text_type();
  if (seen.are_all(Number)) return type_of_numbers(seen, declared);
  if (seen.are_all(Boolean) || (seen.are_all(Letter) && seen[LetterT] > 0)) {
    return {TypeKind::Bool, -1, "boolean"};
  }
  return text_type();
}

// Files that were written at different times may differ in the width of a number.
ValueType common_type(const Evidence& seen) {
  const auto& [first_name, first_path] = *seen.stated_types.begin();
  auto common = type_called(first_name);
  const auto is_exact = [](TypeKind kind) { return is_integer(kind) || kind == TypeKind::Numeric; };
  for (const auto& [name, path] : seen.stated_types) {
    const auto type = type_called(name);
    if (name == common.name) continue;
    if (!is_exact(type.kind) || !is_exact(common.kind)) {
      throw usage_failure(fmt::format("it is {} in {}, and {} in {}", first_name,
                                      printable(first_path), name, printable(path)),
                          "choose its type with --type COLUMN=TYPE");
    }
    if (type.kind > common.kind) common = type;
    if (common.kind == TypeKind::Numeric) common = type_called("numeric");
  }
  if (seen[Value] > 0) {
    throw usage_failure(fmt::format("it is {} in {}, and text in {}", first_name,
                                    printable(first_path), seen.example(Value).place),
                        "choose its type with --type COLUMN=TYPE");
  }
  return common;
}

}  // namespace

Interest Target::interest() const {
  if (column.empty()) return Interest::None;
  return type ? interest_in(*type) : Interest::Type;
}

Interest interest_in(const ValueType& type) {
  if (type.name.ends_with("[]")) return Interest::Arrays;
  if (is_number(type.kind) || type.name == "money") return Interest::Numbers;
  return is_temporal(type.kind) && type.kind != TypeKind::Time ? Interest::Dates : Interest::None;
}

bool is_count_of_time(Spelling spelling) {
  return spelling == Spelling::EpochSeconds || spelling == Spelling::EpochMilliseconds ||
         spelling == Spelling::CompactTime;
}

ValueType type_for(const Evidence& seen, const DeclaredNotation& declared) {
  if (!seen.stated_types.empty()) return common_type(seen);
  const auto spelling = declared.dates.value_or(Spelling::Plain);
  if (is_count_of_time(spelling)) {
    const auto sign = spelling == Spelling::CompactTime    ? CompactTime
                      : spelling == Spelling::EpochSeconds ? EpochSeconds
                                                           : EpochMilliseconds;
    if (declared.names_column || seen.are_all(sign)) return timestamp_type(sign != CompactTime);
  }
  auto type = type_by_values(seen, declared);
  if (!declared.names_column || is_temporal(type.kind)) return type;
  return type.kind == TypeKind::Numeric || seen[TimeOfDay] > 0 ? timestamp_type(seen[Zone] > 0)
                                                               : date_type();
}

ValueType narrowest_integer(const Evidence& seen) {
  if (seen[OverInteger] > 0) return {TypeKind::Int8, -1, "bigint"};
  return seen[OverSmallint] > 0 ? ValueType{TypeKind::Int4, -1, "integer"}
                                : ValueType{TypeKind::Int2, -1, "smallint"};
}

}  // namespace convoy::sniff
