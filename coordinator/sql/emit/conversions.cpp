// The SQL of a Convert node.
#include <fmt/core.h>

#include "coordinator/sql/emit/fragment.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using Cause = Conversion::Cause;

Fragment cast(const Fragment& value, const Type& to) {
  return fill("CAST($1 AS $2)", {value, to.sql()});
}

// Of an interval with one field.
std::string_view count_pattern(const std::string& interval) {
  if (interval == "interval year") return "extract(year FROM $1)";
  if (interval == "interval month") return "(extract(year FROM $1) * 12 + extract(month FROM $1))";
  if (interval == "interval day") return "extract(day FROM $1)";
  if (interval == "interval hour") return "div(extract(epoch FROM $1), 3600)";
  if (interval == "interval minute") return "div(extract(epoch FROM $1), 60)";
  return interval.starts_with("interval second") ? "extract(epoch FROM $1)" : "$1";
}

// As in Teradata's literals: 3, 1-06 or -2 04:30.
std::string interval_pattern(const std::string& name) {
  const size_t to = name.find(" to ");
  const size_t size = name.find('(');
  const char digits = size == std::string::npos ? '6' : name[size + 1];
  if (to == std::string::npos) {
    return fmt::format("CAST(round({}, {}) AS text)", count_pattern(name),
                       name.starts_with("interval second") ? digits : '0');
  }
  const std::string sign = "CASE WHEN $1 < INTERVAL '0' THEN '-' ELSE '' END";
  if (name.ends_with("month")) {
    return fmt::format(
        "({} || abs(extract(year FROM $1)) || to_char(abs(extract(month FROM $1)), 'FM\"-\"00'))",
        sign);
  }
  std::string picture = " HH24";
  if (!name.ends_with("hour")) picture += ":MI";
  if (name.find("second") != std::string::npos) {
    picture += digits == '0' ? ":SS" : fmt::format(":SS.FF{}", digits);
  }
  const int seconds = name.starts_with("interval day")    ? 86400
                      : name.starts_with("interval hour") ? 3600
                                                          : 60;
  return fmt::format(
      "({0} || div(abs(extract(epoch FROM $1)), {1}) || to_char(make_interval(secs => "
      "abs(extract(epoch FROM $1)) % {1}), '{2}'))",
      sign, seconds,
      picture.substr(seconds == 86400  ? 0
                     : seconds == 3600 ? 5
                                       : 8));
}

Fragment as_text(Fragment value, const Type& from, const Type& to, const Conversion& how) {
  if (from.is_number()) {
    // Cut to fewer characters than its type can fill, a number would leave only its blanks.
    auto printing = how;
    printing.keeps_blanks &= to.length < 0 || !how.format.empty() || to.length > from.length;
    value = number_as_text(value, from, printing);
  } else if (from.is_temporal()) {
    value = moment_as_text(value, from, how);
  } else if (from.is(Kind::Interval) && from.name != "interval" && how.is_teradata) {
    value = fill(interval_pattern(from.name), {value});
  } else if (from.is(Kind::Char) && to.is(Kind::Varchar) && how.is_teradata) {
    value =
        fill(from.length < 0 ? "textin(bpcharout($1))" : fmt::format("rpad($1, {})", from.length),
             {value});
  } else if (!from.is_text() || to.length < 0) {
    value = cast(value, to.unbounded());
  }
  if (to.length < 0) return to.is(Kind::Char) && !from.is_text() ? cast(value, to) : value;
  if (how.gives_null) {
    return fill(
        fmt::format("CASE WHEN char_length(rtrim($1)) <= {} THEN CAST($1 AS $2) END", to.length),
        {value, to.sql()});
  }
  if (how.cause == Cause::Cast || how.is_lossy) return cast(value, to);
  // The check that storing a value makes, and a cast leaves out.
  return fill(fmt::format("pg_catalog.{0}(CAST($1 AS {0}), {1}, false)",
                          to.is(Kind::Char) ? "bpchar" : "varchar", to.value_type().modifier),
              {value});
}

Fragment as_number(Fragment value, Type from, const Type& to, const Conversion& how) {
  const bool was_text = from.is_text();
  if (was_text) {
    value = number_from_text(value, to, how);
    from = to.is(Kind::Float) ? to : Type::decimal();
  } else if (from.is(Kind::Date) || from.is(Kind::Time)) {
    value = fill(from.is(Kind::Date) ? "(CAST(to_char($1, 'YYYYMMDD') AS integer) - 19000000)"
                                     : "CAST(to_char($1, 'HH24MISS') AS integer)",
                 {value});
    from = Type::integer();
  } else if (from.is(Kind::Interval)) {
    value = fill(count_pattern(from.name), {value});
    from = Type::decimal();
  }
  if (!from.is_number()) return cast(value, to);
  if (to.is(Kind::Integer) && from.scale != 0) {
    // Text with a fraction is refused, as a field is.
    if (was_text && !how.is_lossy && !how.gives_null) {
      value = fill("CAST(trim_scale($1) AS text)", {value});
    } else if (how.is_teradata || was_text) {
      value = fill("trunc($1)", {value});
    }
  } else if (to.is(Kind::Decimal) && to.scale >= 0 && how.rounds_to_even &&
             (from.scale < 0 || from.scale > to.scale)) {
    value = rounded(from.is(Kind::Float) ? cast(value, Type::decimal()) : value, to.scale, true);
  }
  if (how.gives_null && to.is_exact_number() && to.length >= 0) {
    const auto limit = to.is(Kind::Decimal)
                           ? fmt::format("1e{}", to.length - to.scale)
                           : fmt::format("2::numeric ^ {}", to.length == 3 ? 7 : to.bytes * 8 - 1);
    value = fill(fmt::format("CASE WHEN $1 < {0} AND $1 >{1} -({0}) THEN $1 END", limit,
                             to.is(Kind::Decimal) ? "" : "="),
                 {value});
  }
  value = cast(value, to);
  // The product overflows outside the range of one byte.
  const bool is_narrowed = to.is(Kind::Integer) && to.length == 3 && how.cause == Cause::Cast;
  return is_narrowed ? fill("($1 * CAST(256 AS smallint) / CAST(256 AS smallint))", {value})
                     : value;
}

Fragment as_moment(const Fragment& value, const Type& from, const Type& to, const Conversion& how) {
  if (from.is_text()) return moment_from_text(value, to, how);
  if (!from.is_number() || !how.is_teradata) return cast(value, to);
  const auto whole =
      from.is(Kind::Integer)
          ? value
          : fill("CAST(CAST(trim_scale(CAST($1 AS numeric)) AS text) AS integer)", {value});
  if (to.is(Kind::Time)) return cast(fill("to_char($1, 'FM00:00:00')", {whole}), to);
  // A date is the integer (year - 1900) * 10000 + month * 100 + day.
  return cast(fill("make_date($1 / 10000, $1 / 100 % 100, $1 % 100)",
                   {fill("(CAST($1 AS integer) + 19000000)", {whole})}),
              to);
}

}  // namespace

// PostgreSQL rounds halves away from zero. The second formula is slower, and uses the value once.
Fragment rounded(const Fragment& value, int32_t decimals, bool to_even) {
  if (!to_even) return fill(fmt::format("round($1, {})", decimals), {value});
  if (value.is_cheap()) {
    return fill(
        fmt::format(
            "CASE WHEN abs($1 % 2e-{0}) = 0.5e-{0} THEN trunc($1, {0}) ELSE round($1, {0}) END",
            decimals),
        {value});
  }
  return fill(
      fmt::format(
          R"(round(round(CAST(regexp_replace(CAST(trim_scale($1 * 1e{0}) AS text), '(?<=[02468])[.]5$', '') AS numeric)) * 1e-{0}, {0}))",
          decimals),
      {value});
}

Fragment converted(const Fragment& value, const Type& from, const Type& to, const Conversion& how) {
  if (!from.is_known()) return cast(value, to);
  if (to.is_text()) return as_text(value, from, to, how);
  if (to.is_number()) return as_number(value, from, to, how);
  if (to.is_temporal()) return as_moment(value, from, to, how);
  if (to.is(Kind::Interval) && from.is_number()) {
    const auto field = to.name.substr(0, to.name.find('('));
    return cast(fill(fmt::format("($1 * INTERVAL '1'{})",
                                 field.substr(std::string_view("interval").size())),
                     {value}),
                to);
  }
  if (!from.is_text()) return cast(value, to);
  auto text = to.value_type().blank_is_null || to.is(Kind::Period)
                  ? fill("NULLIF(btrim($1), '')", {value})
                  : value;
  // Teradata's (begin, end) includes its beginning, and the sign of -1 02:00 covers the hours too.
  if (to.is(Kind::Period) && how.is_teradata) {
    text = fill(R"(regexp_replace(translate($1, '''', ''), '^\(', '['))", {text});
  }
  if (to.name.starts_with("interval day to")) {
    text = fill(R"(regexp_replace($1, '^-(\d+) +(\d)', '-\1 -\2'))", {text});
  }
  // A cast would cut these to their length; storing the value refuses it instead.
  const bool is_sized =
      how.cause != Cause::Cast && (to.name.starts_with("bit") || to.name.starts_with("character"));
  if (!is_sized) return cast(text, to);
  return cast(text, Type::other(std::string(to.name.starts_with("bit") ? "varbit" : "text") +
                                (to.name.ends_with("[]") ? "[]" : "")));
}

}  // namespace convoy::sql
