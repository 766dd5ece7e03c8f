// Dates and times to text and back.
#include <fmt/core.h>

#include <map>

#include "common/convert/format_phrase.h"
#include "common/pg/quote.h"
#include "coordinator/sql/emit/fragment.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using Part = DateFormat::Part;

struct PartRule {
  std::string_view pattern;  // A regular expression for reading it.
  std::string_view picture;  // For to_char.
};

PartRule rule_for(Part part) {
  switch (part) {
    case Part::Year: return {"\\d{4}", "YYYY"};
    case Part::ShortYear: return {"\\d\\d", "YY"};
    case Part::Month: return {"\\d\\d", "MM"};
    case Part::MonthAbbreviation: return {"[a-z]{3}", "Mon"};
    case Part::MonthName: return {"[a-z]+", "FMMonth"};
    case Part::Day: return {"\\d\\d", "DD"};
    case Part::DayOfYear: return {"\\d{3}", "DDD"};
    case Part::WeekdayAbbreviation: return {"[a-z]{3}", "Dy"};
    case Part::WeekdayName: return {"[a-z]+", "FMDay"};
    case Part::Hour: return {"\\d\\d", "HH24"};
    case Part::Minute: return {"\\d\\d", "MI"};
    case Part::Second: return {"\\d\\d", "SS"};
    case Part::Meridiem: return {"[ap]m", "AM"};
    case Part::Zone: return {"[-+][0-9:]+|Z|", "TZH:TZM"};
    default: return {};
  }
}

std::string to_char_picture(const DateFormat& format) {
  std::string picture;
  for (const auto& element : format.elements()) {
    if (element.part == Part::Fraction && element.digits == 0) continue;
    if (element.literal != 0) picture += element.literal;
    if (element.part == Part::Fraction) picture += fmt::format("FF{}", std::min(element.digits, 6));
    if (element.literal == 0) {
      picture += element.part == Part::Hour && format.has(Part::Meridiem)
                     ? "HH12"
                     : rule_for(element.part).picture;
    }
  }
  return picture;
}

// ISO text, if the type can hold all of it.
std::string iso_shape(Kind kind) {
  const std::string date = R"((?:\d{4,}[-/]\d\d?[-/]\d\d?|\d{8}|-?infinity))";
  std::string time =
      R"((?:\d\d?:[\d:.]+|\d{6}(?:\.\d*)?) *(?:[ap]m)? *(?:z|utc|gmt|[-+]00(?::?00)?)?)";
  if (kind == Kind::Date) return date + R"((?:[ T]00:00(?::00(?:\.0*)?)?)?)";
  if (kind == Kind::Time) return time;
  return date + (kind == Kind::Timestamp ? "(?:[ T]" + time + ")?" : "(?:[ T].*)?");
}

// A regular expression for text in the FORMAT, and what puts its parts in ISO order.
std::pair<std::string, std::string> reordering(const DateFormat& format) {
  std::string shape;
  std::map<Part, std::string> groups;
  const auto& elements = format.elements();
  const auto separates = [&](size_t i) {
    return i >= elements.size() || elements[i].part == Part::Literal;
  };
  for (size_t i = 0; i < elements.size(); ++i) {
    const auto& [part, character, digits] = elements[i];
    const auto literal = character == 0 ? "" : fmt::format("[{}]", character);
    const bool may_be_short = separates(i - 1) && separates(i + 1) &&
                              (part == Part::Month || part == Part::Day || part == Part::Hour);
    if (part == Part::Literal || part == Part::WeekdayName || part == Part::WeekdayAbbreviation) {
      shape += literal + std::string(rule_for(part).pattern);
      continue;
    }
    shape += part == Part::Fraction
                 ? fmt::format("(?:{}(\\d{{0,{}}}))?", literal, digits)
                 : fmt::format("({}{})", rule_for(part).pattern, may_be_short ? "?" : "");
    groups.emplace(part, fmt::format("\\{}", groups.size() + 1));
  }
  const auto first_of = [&](std::initializer_list<Part> parts, const char* otherwise) {
    for (const Part part : parts) {
      if (groups.contains(part)) return (part == Part::ShortYear ? "19" : "") + groups[part];
    }
    return std::string(otherwise);
  };
  std::string iso;
  if (format.has_date()) {
    iso = first_of({Part::Year, Part::ShortYear}, "");
    iso +=
        format.has(Part::DayOfYear)
            ? '.' + groups[Part::DayOfYear]
            : fmt::format("-{}-{}",
                          first_of({Part::Month, Part::MonthAbbreviation, Part::MonthName}, "01"),
                          first_of({Part::Day}, "01"));
  }
  if (format.has(Part::Hour)) {
    iso += fmt::format(" {}:{}:{}.{}0 {}{}", groups[Part::Hour], first_of({Part::Minute}, "00"),
                       first_of({Part::Second}, "00"), first_of({Part::Fraction}, ""),
                       first_of({Part::Meridiem}, ""), first_of({Part::Zone}, ""));
  }
  return {shape, iso};
}

// Before version 16 no cast can be tried, so the text must be shown to be a real day and time.
Fragment only_if_real(const Fragment& iso, Kind kind) {
  const std::string leap_day =
      R"((?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)-0?2-29)";
  const std::string day =
      R"((?:(?!0000)\d{4}-(?:(?:0?[1-9]|1[0-2])-(?:0?[1-9]|1\d|2[0-8])|(?:0?[13-9]|1[0-2])-(?:29|30)|(?:0?[13578]|1[02])-31)|)" +
      leap_day + ')';
  const std::string time = R"((?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.]\d*)?)?)";
  const auto* zone =
      kind == Kind::TimestampTz ? R"( *(?:Z|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)?)" : " *";
  const auto shape = kind == Kind::Date   ? day
                     : kind == Kind::Time ? " ?" + time + " *"
                                          : fmt::format("{}(?:[ T]{}{})?", day, time, zone);
  return fill("substring($1 FROM $2)", {iso, pg::quote_literal('^' + shape + '$')});
}

}  // namespace

Fragment moment_as_text(const Fragment& moment, const Type& from, const Conversion& how) {
  if (!how.format.empty()) {
    return fill("to_char($1, $2)",
                {moment, pg::quote_literal(to_char_picture(DateFormat(how.format)))});
  }
  if (from.is(Kind::Date) || !how.is_teradata) return fill("CAST($1 AS text)", {moment});
  // PostgreSQL leaves out the zeros that end a fraction.
  const int32_t digits = from.scale < 0 ? 6 : from.scale;
  return fill(fmt::format("to_char($1, '{}HH24:MI:SS{}{}')", from.has_date() ? "YYYY-MM-DD " : "",
                          digits > 0 ? fmt::format(".FF{}", digits) : "",
                          from.is(Kind::TimestampTz) ? "TZH:TZM" : ""),
              {moment});
}

// to_date takes text that does not match, and to_timestamp shifts times in a daylight-saving gap.
// So the text is matched whole. If it has another shape, it is made into something that no date can
// be read from.
Fragment moment_from_text(const Fragment& text, const Type& to, const Conversion& how) {
  const auto trimmed = fill("btrim($1)", {text});
  std::vector<std::string> shapes;
  std::pair<std::string, std::string> reorder;
  if (!how.format.empty()) {
    const InputFormat checked(how.format, to.value_type().kind);
    reorder = reordering(DateFormat(how.format));
    shapes.push_back(reorder.first);
  }
  if (how.format.empty() || how.takes_plain) shapes.push_back(iso_shape(to.kind));
  const auto complaint = how.format.empty()
                             ? "is not in ISO form, or has a part that the type cannot hold"
                             : "does not match FORMAT " + how.format;
  auto iso = fill("regexp_replace($1, $2, $3, 'i')",
                  {trimmed, pg::quote_literal(fmt::format("^(?!(?:{})$).+", join(shapes, "|"))),
                   pg::quote_literal("\\& " + complaint)});
  if (!how.format.empty()) {
    iso = fill(
        "regexp_replace($1, $2, $3, 'i')",
        {iso, pg::quote_literal('^' + reorder.first + '$'), pg::quote_literal(reorder.second)});
  } else if (to.has_date() && text.is_cheap()) {
    iso = fill("CASE WHEN $1 LIKE '____-__-__' THEN $1 ELSE $2 END", {trimmed, iso});
  }
  return fill("CAST(NULLIF($1, '') AS $2)",
              {how.gives_null ? only_if_real(iso, to.kind) : iso, to.sql()});
}

}  // namespace convoy::sql
