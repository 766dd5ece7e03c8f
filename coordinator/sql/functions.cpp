#include "coordinator/sql/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/sql/calendar.h"
#include "coordinator/sql/dates.h"
#include "coordinator/sql/pictures.h"
#include "coordinator/sql/query.h"

namespace convoy::sql {
namespace {

enum class Rule : uint8_t {
  Plain,
  TakesDates,  // A field or string in a date's place is read as one.
  KeepsDate,   // The same, and the pattern adds an interval to its first argument.
  Shared,      // PostgreSQL has it too, and its meaning holds in a statement that may be its own.
};

struct Function {
  std::string_view name;
  size_t arguments;
  std::string_view pattern;
  Rule rule = Rule::Plain;
  std::string_view defaults = {};  // For the last arguments.
};

// clang-format off
constexpr auto functions = std::to_array<Function>({
    {"ZEROIFNULL", 1, "COALESCE($1, 0)"},
    {"NULLIFZERO", 1, "NULLIF($1, 0)"},
    {"NVL", 2, "COALESCE($1, $2)"},
    {"NVL2", 3, "(CASE WHEN ($1) IS NOT NULL THEN $2 ELSE $3 END)"},
    {"OREPLACE", 2, "replace($1, COALESCE($2, ''), '')"},
    {"OREPLACE", 3, "replace($1, COALESCE($2, ''), COALESCE($3, ''))"},
    {"OTRANSLATE", 3, "translate($1, $2, $3)"},
    {"INDEX", 2, "strpos($1, $2)"},
    {"INSTR", 2, "strpos($1, $2)"},
    {"INSTR", 4,
     "(CASE WHEN num_nulls(($1)::text, ($2)::text, ($3)::integer, ($4)::integer) = 0 THEN COALESCE((ARRAY("
     "SELECT convoy_at FROM generate_series(1, char_length($1)) AS convoy_at "
     "WHERE substr($1, convoy_at, char_length($2)) = ($2)::text AND CASE WHEN ($3) < 0 "
     "THEN convoy_at <= char_length($1) + 1 + ($3) ELSE ($3) BETWEEN 1 AND convoy_at END "
     "ORDER BY convoy_at * sign($3)))[$4], 0) END)", Rule::Plain, "1"},
    {"STRTOK", 3,
     "((array_remove(string_to_array(translate($1, $2, repeat(left($2, 1), char_length($2))), left($2, 1)), ''))[$3])",
     Rule::Plain, "' ', 1"},
    {"CHAR", 1, "char_length($1)"},
    {"CHARS", 1, "char_length($1)"},
    {"CHARACTERS", 1, "char_length($1)"},
    {"BYTES", 1, "octet_length($1)"},
    {"CHAR2HEXINT", 1, "upper(encode(convert_to($1, 'LATIN1'), 'hex'))"},
    {"REGEXP_SIMILAR", 3,
     "(CASE WHEN ($1)::text || ($2)::text IS NOT NULL THEN num_nonnulls(regexp_match($1, '^(?:' || ($2) || ')$', $3)) END)",
     Rule::Plain, "'c'"},
    {"REGEXP_REPLACE", 2, "regexp_replace($1, $2, '', 'g')"},
    {"REGEXP_REPLACE", 3, "regexp_replace($1, $2, $3, 'g')", Rule::Shared},
    {"TO_NUMBER", 1, "CAST($1 AS numeric)"},
    {"TO_CHAR", 1, "CAST($1 AS text)"},
    {"TO_DATE", 1, "CAST($1 AS date)", Rule::TakesDates},
    {"TO_TIMESTAMP", 2, "CAST(to_timestamp($1, $2) AS timestamp)", Rule::Shared},
    {"RANDOM", 2, "CAST(floor(random() * (1.0 + ($2) - ($1))) + ($1) AS integer)"},
    {"ADD_MONTHS", 2, "(($1) + make_interval(months => $2))", Rule::KeepsDate},
    {"OADD_MONTHS", 2,
     "(CASE WHEN extract(day FROM ($1)::date + 1) = 1 THEN (($1)::date + 1 + make_interval(months => $2))::date - 1 "
     "ELSE (($1)::date + make_interval(months => $2))::date END)"},
    {"LAST_DAY", 1,
     "(($1) + make_interval(days => CAST(extract(day FROM date_trunc('month', $1) + INTERVAL '1 month -1 day') "
     "- extract(day FROM $1) AS integer)))", Rule::KeepsDate},
    {"NEXT_DAY", 2,
     "(($1) + make_interval(days => (array_position('{SUN,MON,TUE,WED,THU,FRI,SAT}'::text[], upper(left($2, 3))) "
     "+ 12 - CAST(extract(dow FROM $1) AS integer)) % 7 + 1))", Rule::KeepsDate},
    {"MONTHS_BETWEEN", 2,
     "trim_scale((extract(year FROM $1) - extract(year FROM $2)) * 12 + extract(month FROM $1) - extract(month FROM $2) "
     "+ CASE WHEN extract(day FROM $1) = extract(day FROM $2) "
     "OR extract(day FROM ($1)::date + 1) + extract(day FROM ($2)::date + 1) = 2 THEN 0 "
     "ELSE extract(epoch FROM (($1)::timestamp - date_trunc('month', ($1)::timestamp)) "
     "- (($2)::timestamp - date_trunc('month', ($2)::timestamp))) / (31 * 86400) END)", Rule::TakesDates},
    {"TD_WEEK_BEGIN", 1, "(($1)::date - CAST(extract(dow FROM $1) AS integer))", Rule::TakesDates},
    {"TD_WEEK_END", 1, "(($1)::date + 6 - CAST(extract(dow FROM $1) AS integer))", Rule::TakesDates},
    {"TD_MONTH_BEGIN", 1, "CAST(date_trunc('month', $1) AS date)", Rule::TakesDates},
    {"TD_MONTH_END", 1, "CAST(date_trunc('month', $1) + INTERVAL '1 month -1 day' AS date)", Rule::TakesDates},
    {"TD_QUARTER_BEGIN", 1, "CAST(date_trunc('quarter', $1) AS date)", Rule::TakesDates},
    {"TD_QUARTER_END", 1, "CAST(date_trunc('quarter', $1) + INTERVAL '3 months -1 day' AS date)", Rule::TakesDates},
    {"TD_YEAR_BEGIN", 1, "CAST(date_trunc('year', $1) AS date)", Rule::TakesDates},
    {"TD_YEAR_END", 1, "CAST(date_trunc('year', $1) + INTERVAL '1 year -1 day' AS date)", Rule::TakesDates},
});
// clang-format on

using Arguments = std::vector<Nodes>;

Nodes fill(std::string_view pattern, const Arguments& arguments, const Node& name) {
  return compose(pattern, {arguments.begin(), arguments.end()}, name.byte_offset);
}

const CalendarPart* find_calendar_part(const Node& name) {
  const auto* part = std::find_if(calendar_parts.begin(), calendar_parts.end(), [&](const auto& p) {
    return name.is("TD_" + std::string(p.name));
  });
  return part == calendar_parts.end() ? nullptr : part;
}

std::optional<Nodes> by_table(const Node& name, Arguments arguments, bool is_teradata) {
  for (const auto& function : functions) {
    if (!name.is(function.name) || (function.rule == Rule::Shared && !is_teradata)) continue;
    const auto parsed = compose(function.defaults, {}, name.byte_offset);
    const auto defaults = split(parsed);
    const size_t given = arguments.size();
    if (given > function.arguments || given + defaults.size() < function.arguments) continue;
    for (const auto value : std::span(defaults).last(function.arguments - given)) {
      arguments.emplace_back(value.begin(), value.end());
    }
    if (function.rule == Rule::TakesDates) {
      for (auto& argument : arguments) argument = as_date(argument);
    }
    if (function.rule != Rule::KeepsDate) return fill(function.pattern, arguments, name);
    arguments[0] = as_date(arguments[0]);
    return keeping_date(fill(function.pattern, arguments, name)[0]);
  }
  return std::nullopt;
}

// Unlike CASE, it finds NULL equal to NULL.
Nodes decode(const Node& name, const Arguments& arguments) {
  std::string pattern = "(CASE";
  size_t next = 2;
  for (; next < arguments.size(); next += 2) {
    pattern += fmt::format(" WHEN ($1) IS NOT DISTINCT FROM (${}) THEN ${}", next, next + 1);
  }
  if (next == arguments.size()) pattern += fmt::format(" ELSE ${}", next);
  return fill(pattern + " END)", arguments, name);
}

// CSUM(x, keys), MSUM(x, rows, keys), MAVG(x, rows, keys) and RANK(keys).
std::optional<Nodes> ordered_function(const Node& name, Arguments arguments) {
  const size_t first_key = name.is("RANK") ? 0 : (name.is("CSUM") ? 1 : 2);
  if (arguments.size() <= first_key) return std::nullopt;
  Arguments keys(arguments.begin() + static_cast<ptrdiff_t>(first_key), arguments.end());
  for (auto& key : keys) {
    if (name.is("RANK") && !key.back().is_any({"ASC", "DESC"})) key = fill("$1 DESC", {key}, name);
  }
  arguments.resize(2);
  arguments.push_back(with_nulls_lowest(with_commas(keys)));
  if (name.is("RANK")) return fill("rank() OVER (ORDER BY $3)", arguments, name);
  return fill(
      fmt::format("{}($1) OVER (ORDER BY $3 ROWS {} PRECEDING)", name.is("MAVG") ? "avg" : "sum",
                  name.is("CSUM") ? "UNBOUNDED" : "($2) - 1"),
      arguments, name);
}

// Unlike PostgreSQL's concat, || gives NULL for a NULL.
Nodes concatenate(const Node& name, const Arguments& arguments) {
  std::string pattern = "(($1)";
  for (size_t i = 2; i <= arguments.size(); ++i) pattern += fmt::format(" || (${})", i);
  auto joined = fill(pattern + ")", arguments, name);
  for (auto& node : joined[0].children) node.is_teradata = true;
  return joined;
}

// TRANSLATE(x USING LATIN_TO_UNICODE). A database has one encoding, so only the check remains.
std::optional<Nodes> change_character_set(const Node& name, Span argument) {
  const auto parts = split(argument, "USING");
  if (parts.size() != 2 || parts[1].size() != 1) return std::nullopt;
  if (parts[1][0].is("LATIN_TO_UNICODE")) return compose("($1)", parts, name.byte_offset);
  if (!parts[1][0].is("UNICODE_TO_LATIN")) return std::nullopt;
  return compose("convert_from(convert_to($1, 'LATIN1'), 'LATIN1')", parts, name.byte_offset);
}

}  // namespace

bool is_teradata_function(const Node& name) {
  return name.is_any({"DECODE", "TRUNC", "CSUM", "MSUM", "MAVG", "RANK", "GREATEST", "LEAST",
                      "CONCAT", "TRANSLATE"}) ||
         find_calendar_part(name) != nullptr ||
         std::any_of(functions.begin(), functions.end(),
                     [&](const Function& function) { return name.is(function.name); });
}

bool is_only_teradatas(const Node& name, size_t argument_count) {
  if (name.is("DECODE")) return argument_count > 2;
  return is_teradata_function(name) &&
         !name.is_any({"TRUNC", "RANK", "GREATEST", "LEAST", "CONCAT", "TRANSLATE", "CHAR",
                       "RANDOM", "REGEXP_REPLACE", "TO_NUMBER", "TO_CHAR", "TO_DATE",
                       "TO_TIMESTAMP"});
}

std::optional<Nodes> translate_call(const Node& name, Arguments arguments, Dialect dialect) {
  const auto any = [&](auto test) { return std::any_of(arguments.begin(), arguments.end(), test); };
  if (arguments.empty() || any([](const Nodes& each) { return each.empty(); })) return std::nullopt;
  // Fields alone do not show a statement to be Teradata's.
  const bool is_teradata =
      dialect == Dialect::Teradata && !any([](const Nodes& each) { return has_fields(each); });
  const size_t count = arguments.size();
  if (const auto* part = find_calendar_part(name); part != nullptr && count == 1) {
    return fill(fmt::format("CAST({} AS integer)", part->pattern), {as_date(arguments[0])}, name);
  }
  if (name.is("CHAR") && arguments[0][0].kind == Node::Kind::Number) return std::nullopt;
  if (name.is("TRANSLATE") && count == 1) return change_character_set(name, arguments[0]);
  if (is_teradata && name.is_any({"GREATEST", "LEAST"})) {
    return fill("(CASE WHEN num_nulls($1) = 0 THEN " + name.text + "($1) END)",
                {with_commas(arguments)}, name);
  }
  if (is_teradata && name.is("CONCAT") && count > 1) return concatenate(name, arguments);
  if (is_teradata && name.is("TO_NUMBER") && count == 2) {
    return read_number(arguments[0], arguments[1]);
  }
  if (name.is("OADD_MONTHS")) arguments[0] = as_date(arguments[0]);
  if (name.is_any({"ADD_MONTHS", "OADD_MONTHS"}) && count == 2 && !has_fields(arguments[1]) &&
      !parse_integer(print(arguments[1]))) {
    arguments[1] = fill("trunc(($2)::numeric)::integer", arguments, name);
  }
  if (name.is("DECODE") && count > 2) return decode(name, arguments);
  if (name.is_any({"CSUM", "MSUM", "MAVG", "RANK"})) return ordered_function(name, arguments);
  if (name.is("TRUNC") && count == 2) return truncate_date(arguments[0], arguments[1]);
  // A literal is in Teradata's UNICODE, which has four digits to a character.
  if (name.is("CHAR2HEXINT") && count == 1 && arguments[0].size() == 1 &&
      arguments[0][0].string_value()) {
    return fill(R"(regexp_replace($1, '(..)', '00\1', 'g'))",
                {by_table(name, arguments, true).value_or(Nodes())}, name);
  }
  if (is_teradata && name.is("REGEXP_REPLACE") && count == 4 &&
      arguments[3][0].kind == Node::Kind::Number) {
    return fill("regexp_replace($1, $2, $3, $4, 0)", arguments, name);
  }
  if (is_teradata && name.is_any({"TO_CHAR", "TO_DATE", "TO_TIMESTAMP"}) && count == 2) {
    translate_picture(arguments[1][0]);
    if (!name.is("TO_TIMESTAMP")) return fill(name.text + "($1, $2)", arguments, name);
  }
  return by_table(name, std::move(arguments), is_teradata);
}

}  // namespace convoy::sql
