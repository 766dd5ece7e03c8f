// Functions of dates and periods whose formula depends on their arguments.
#include <fmt/core.h>

#include <array>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/pictures.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

struct Unit {
  std::string_view names;
  std::string_view start;  // Of the timestamp $1.
  std::string_view half;   // Added before it is cut, to round it.
};

constexpr auto units = std::to_array<Unit>({
    {" SYYYY YYYY YEAR SYEAR YYY YY Y ", "date_trunc('year', $1)", "6 months"},
    {" Q ", "date_trunc('quarter', $1)", "-15 days' + INTERVAL '2 months"},
    {" MONTH MON MM RM ", "date_trunc('month', $1)", "-15 days' + INTERVAL '1 month"},
    {" IW ", "date_trunc('week', $1)", "84 hours"},
    {" DAY DY D ", "date_trunc('week', $1 + INTERVAL '1 day')::date - 1", "84 hours"},
    {" WW ", "($1)::date - (extract(doy FROM $1)::integer - 1) % 7", ""},
    {" W ", "($1)::date - (extract(day FROM $1)::integer - 1) % 7", ""},
    {" DDD DD J ", "date_trunc('day', $1)", "12 hours"},
});

std::string range_of(const Type& bound) {
  return bound.is(Kind::Date) ? "daterange" : bound.is(Kind::Timestamp) ? "tsrange" : "tstzrange";
}

}  // namespace

std::optional<Bound> Binder::date_call(const std::string& name, Bounds& arguments, size_t at) {
  const size_t count = arguments.size();
  if (count == 0) return std::nullopt;
  if (name == "EXTRACT" && count == 2) {
    const auto unit = arguments[0].text;
    if (unit.empty() ||
        !std::ranges::all_of(unit, [](char c) { return is_letter(c) || c == '_'; })) {
      throw syntax_error(at, "SQL syntax: EXTRACT takes a field, such as YEAR");
    }
    auto moment = std::move(arguments[1]);
    if (moment.type.is_text() && moment.has_fields) {
      moment = convert(std::move(moment), {Kind::Timestamp});
    }
    if (moment.type.is_text() || moment.type.is_number() || moment.type.is(Kind::Null)) {
      moment = as_moment(std::move(moment));
    }
    const bool is_whole = is_teradata() && !is_one_of(unit, {"second", "epoch"});
    auto part = with_operation(Operation::Extract,
                               pattern(fmt::format("extract({} FROM $1)", unit), Type::decimal(),
                                       list_of(std::move(moment))),
                               unit);
    return is_whole
               ? with_operation(Operation::Cast, pattern("CAST($1 AS integer)", Type::integer(),
                                                         list_of(std::move(part))))
               : std::move(part);
  }
  const bool has_unit = count == 2 && arguments[1].is(Bound::Kind::Literal) &&
                        arguments[1].type.is_text() && !parse_integer(arguments[1].text);
  if (is_one_of(name, {"TRUNC", "ROUND"}) &&
      (has_unit || (count == 1 && arguments[0].type.has_date()))) {
    const auto unit = has_unit ? upper(arguments[1].text) : "DD";
    const auto* found = std::ranges::find_if(units, [&](const Unit& each) {
      return each.names.find(' ' + unit + ' ') != std::string::npos;
    });
    if (found == units.end() || (name == "ROUND" && found->half.empty())) {
      throw unsupported(at, fmt::format("{} to {} is not supported", name, show_value(unit)),
                        "use date_trunc");
    }
    auto moment = convert(as_moment(std::move(arguments[0])), {Kind::Timestamp});
    if (name == "ROUND") {
      moment = pattern(fmt::format("($1 + INTERVAL '{}')", found->half), {Kind::Timestamp},
                       list_of(std::move(moment)));
    }
    return pattern(fmt::format("CAST({} AS date)", found->start), {Kind::Date},
                   list_of(std::move(moment)));
  }
  if (name == "WEEKNUMBER_OF_YEAR" && count == 2 && same_word(arguments[1].text, "ISO")) {
    return pattern("CAST(extract(week FROM $1) AS integer)", Type::integer(),
                   list_of(as_moment(std::move(arguments[0]))));
  }
  if (is_one_of(name, {"TO_BYTES", "FROM_BYTES"}) && count == 2) {
    if (!is_one_of(arguments[1].text, {"base16", "base64m", "ascii"})) {
      throw unsupported(at, name + " is supported with base16, base64m and ascii");
    }
    const auto* form = same_word(arguments[1].text, "base16")  ? "hex"
                       : same_word(arguments[1].text, "ascii") ? "escape"
                                                               : "base64";
    if (name == "TO_BYTES") {
      return pattern(fmt::format("decode($1, '{}')", form), Type::other("bytea"),
                     list_of(as_text(std::move(arguments[0]))));
    }
    return pattern(fmt::format("{}(encode($1, '{}'))", *form == 'h' ? "upper" : "", form),
                   text_type(), list_of(std::move(arguments[0])));
  }
  if (name == "TO_CHAR" && count == 1) {
    auto how = conversion(Cause::Operand);
    how.is_teradata = false;
    arguments[0].type.format.clear();
    return convert_by(std::move(arguments[0]), text_type(), how);
  }
  if (!is_teradata() || count != 2 ||
      !is_one_of(name, {"TO_CHAR", "TO_DATE", "TO_TIMESTAMP", "TO_NUMBER"})) {
    return std::nullopt;
  }
  auto& picture = arguments[1];
  if (name == "TO_NUMBER") return read_number(as_text(std::move(arguments[0]), false), picture);
  const bool is_numeric = picture.text.find_first_of("90") != std::string::npos &&
                          picture.text.find_first_of("YyHh") == std::string::npos;
  if (picture.is(Bound::Kind::Literal)) {
    picture = string(postgres_picture(picture.text, picture.at));
  }
  if (name == "TO_CHAR") {
    if (arguments[0].type.is_text()) {
      arguments[0] =
          convert(std::move(arguments[0]), is_numeric ? Type::decimal() : Type{Kind::Timestamp});
    }
    return pattern("to_char($1, $2)", text_type(), std::move(arguments));
  }
  arguments[0] = as_text(std::move(arguments[0]), false);
  // PostgreSQL would make 1 BC of blank text.
  if (name == "TO_DATE") {
    return pattern("to_date(NULLIF(btrim($1), ''), $2)", {Kind::Date}, std::move(arguments));
  }
  return pattern("CAST(to_timestamp(NULLIF(btrim($1), ''), $2) AS timestamp)", {Kind::Timestamp},
                 std::move(arguments));
}

std::optional<Bound> Binder::period_call(const std::string& name, Bounds& arguments, size_t at) {
  const size_t count = arguments.size();
  if (name == "PERIOD" && (count == 1 || count == 2)) {
    for (auto& each : arguments) each = as_moment(std::move(each));
    const auto bound = count == 1 ? arguments[0].type : unite({arguments.data(), &arguments[1]});
    if (bound.is(Kind::Time)) {
      throw unsupported(at, "PERIOD(TIME) has no PostgreSQL type", "use two TIME columns");
    }
    const auto range = range_of(bound);
    const auto* end = count == 2             ? "$2"
                      : bound.is(Kind::Date) ? "$1 + 1"
                                             : "$1 + INTERVAL '1 microsecond'";
    // PostgreSQL takes a NULL for an open end, and equal bounds for an empty range.
    return pattern(fmt::format("CASE WHEN $1 < {1} THEN {0}($1, {1}) WHEN $1 >= {1} THEN CAST($1 "
                               "|| ' does not end after it begins' AS {0}) END",
                               range, end),
                   Type::other(range, Kind::Period), std::move(arguments));
  }
  if (name == "OVERLAPS" && count == 2) {
    const bool has_pairs = arguments[0].text.starts_with("ROW(");
    return condition_of(has_pairs ? "($1 OVERLAPS $2)" : "($1 && $2)", std::move(arguments));
  }
  if (count == 0 || !arguments[0].type.is(Kind::Period)) return std::nullopt;
  const auto type = arguments[0].type.plain();
  if (name == "LAST" && count == 1) {
    const bool has_days = type.name == "daterange";
    return pattern(has_days ? "(upper($1) - 1)" : "(upper($1) - INTERVAL '1 microsecond')",
                   {has_days                 ? Kind::Date
                    : type.name == "tsrange" ? Kind::Timestamp
                                             : Kind::TimestampTz},
                   std::move(arguments));
  }
  if (!is_one_of(name, {"LDIFF", "RDIFF"}) || count != 2) return std::nullopt;
  return pattern(
      fmt::format(name == "LDIFF" ? fmt::runtime("CASE WHEN $1 && $2 AND lower($1) < lower($2) "
                                                 "THEN {}(lower($1), lower($2)) END")
                                  : fmt::runtime("CASE WHEN $1 && $2 AND upper($1) > upper($2) "
                                                 "THEN {}(upper($2), upper($1)) END"),
                  type.name),
      type, std::move(arguments));
}

}  // namespace convoy::sql
