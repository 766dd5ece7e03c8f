#include "coordinator/sql/emit/display.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/convert/format_phrase.h"
#include "common/failure.h"
#include "common/text.h"
#include "coordinator/sql/emit/fragment.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using Part = DateFormat::Part;

constexpr std::string_view float_format = "-9.99999999999999E-999";

bool is_for_text(const std::string& format) { return starts_with_word(format, "X"); }

// Empty if the value is printed as its type's values are by default.
std::string own_format(const Type& type) {
  if (is_for_text(type.format) || (type.is(Kind::Float) && same_word(type.format, float_format)) ||
      (type.is(Kind::Date) && same_word(type.format, "YYYY-MM-DD"))) {
    return {};
  }
  // Teradata's TIME is a number, and scripts give it a number's FORMAT.
  return type.is(Kind::Time) && type.format == "99:99:99" ? "HH:MI:SS" : type.format;
}

size_t element_width(const DateFormat::Element& element) {
  switch (element.part) {
    case Part::Literal: return 1;
    case Part::Year: return 4;
    case Part::MonthName:
    case Part::WeekdayName: return 9;
    case Part::MonthAbbreviation:
    case Part::WeekdayAbbreviation:
    case Part::DayOfYear: return 3;
    case Part::Zone: return 6;
    case Part::Fraction:
      return element.digits + (element.digits > 0 && element.literal != 0 ? 1 : 0);
    default: return 2;
  }
}

size_t moment_width(const Type& type) {
  if (const auto phrase = own_format(type); !phrase.empty()) {
    try {
      const DateFormat format(phrase);
      size_t width = 0;
      for (const auto& element : format.elements()) width += element_width(element);
      return width;
    } catch (const Failure&) {
      return 0;
    }
  }
  if (type.is(Kind::Date)) return 10;
  const size_t digits = type.scale < 0 ? 6 : type.scale;
  return (type.has_date() ? 19 : 8) + (digits > 0 ? digits + 1 : 0) +
         (type.is(Kind::TimestampTz) ? 6 : 0);
}

size_t number_width(const Type& type) {
  if (const auto format = own_format(type); !format.empty()) {
    return number_format_width(format, type);
  }
  if (type.is(Kind::Float)) return float_format.size();
  return type.has_fixed_point() ? type.length + (type.is(Kind::Decimal) ? 2 : 1) : 0;
}

// Of X(12) or XXX.
size_t text_width(const Type& type) {
  if (!is_for_text(type.format)) return std::max(type.length, 0);
  const std::string_view format = type.format;
  if (!format.substr(1).starts_with('(')) return format.size();
  return std::clamp<int64_t>(parse_integer(format.substr(2, format.size() - 3)).value_or(0), 0,
                             INT32_MAX);
}

}  // namespace

size_t display_width(const Type& type) {
  if (type.is_number()) return number_width(type);
  if (type.is_temporal()) return moment_width(type);
  return type.is_text() ? text_width(type) : 0;
}

std::string display_sql(const std::string& value, const Type& type, bool rounds_to_even) {
  const Conversion how{.rounds_to_even = rounds_to_even,
                       .keeps_blanks = true,
                       .gives_null = true,
                       .format = own_format(type)};
  if (type.is_text() && is_for_text(type.format) && text_width(type) > 0) {
    return fmt::format("left({}, {})", value, text_width(type));
  }
  if (type.is_number() && !how.format.empty()) {
    return fmt::format("CASE WHEN {} IS NOT NULL THEN COALESCE({}, repeat('*', {})) END", value,
                       number_as_text(value, type, how).text, number_width(type));
  }
  std::string text;
  if (type.is_temporal() && (!type.is(Kind::Date) || !how.format.empty())) {
    text = moment_as_text(value, type, how).text;
  } else if (type.is(Kind::Interval)) {
    text = converted(value, type, Type::varchar(), {}).text;
  } else if (type.is(Kind::Period)) {
    text = fmt::format("'(''' || lower({0}) || ''', ''' || upper({0}) || ''')'", value);
  } else {
    return type.name == "bytea" ? fmt::format("upper(encode({}, 'hex'))", value) : "";
  }
  // Teradata has no infinite time and no open period, so those keep PostgreSQL's text.
  return fmt::format("COALESCE({}, CAST({} AS text))", text, value);
}

}  // namespace convoy::sql
