#include "coordinator/sql/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "coordinator/sql/calendar.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

constexpr bool shared = true;

// clang-format off
std::vector<Function> plain_functions() {
  return {
    {"OTRANSLATE", "ttt", 's', "translate($1, $2, $3)"},
    {"INSTR", "tt", 'i', "strpos($1, $2)"},
    {"INSTR", "ttii", 'i',
     "(CASE WHEN num_nulls(($1)::text, ($2)::text, $3, $4) = 0 THEN COALESCE((ARRAY("
     "SELECT convoy_at FROM generate_series(1, char_length($1)) AS convoy_at "
     "WHERE substr($1, convoy_at, char_length($2)) = ($2)::text AND CASE WHEN $3 < 0 "
     "THEN convoy_at <= char_length($1) + 1 + $3 ELSE $3 BETWEEN 1 AND convoy_at END "
     "ORDER BY convoy_at * sign($3)))[$4], 0) END)", "1"},
    {"STRTOK", "tti", 's',
     "((array_remove(string_to_array(translate($1, $2, repeat(left($2, 1), char_length($2))), left($2, 1)), ''))[$3])", " |1"},
    {"CHAR", "t", 'i', "char_length($1)", {}, !shared, Operation::Length},
    {"CHARS", "t", 'i', "char_length($1)", {}, !shared, Operation::Length},
    {"CHARACTERS", "t", 'i', "char_length($1)", {}, !shared, Operation::Length},
    {"CHAR_LENGTH", "t", 'i', "char_length($1)", {}, shared, Operation::Length},
    {"CHARACTER_LENGTH", "t", 'i', "char_length($1)", {}, shared, Operation::Length},
    {"BYTES", "a", 'i', "octet_length($1)"},
    {"LPAD", "uiu", 's', "lpad($1, $2, $3)", " ", shared},
    {"RPAD", "uiu", 's', "rpad($1, $2, $3)", " ", shared},
    {"LEFT", "ti", 't', "left($1, $2)", {}, shared},
    {"RIGHT", "ti", 't', "right($1, $2)", {}, shared},
    {"REVERSE", "t", 't', "reverse($1)", {}, shared},
    {"INITCAP", "t", 's', R"(initcap($1 COLLATE "default"))", {}, shared},
    {"CHAR2HEXINT", "t", 's', "upper(encode(convert_to($1, 'LATIN1'), 'hex'))"},
    {"CONVOY_CHARACTERS", "a", 's', "convert_from($1, 'UTF8')"},
    // A database has one encoding, so of a translation only the check remains.
    {"TRANSLATE_LATIN_TO_UNICODE", "t", 't', "$1"},
    {"TRANSLATE_LATIN_TO_UNICODE_WITH_ERROR", "t", 't', "$1"},
    {"TRANSLATE_UNICODE_TO_LATIN", "t", 't', "convert_from(convert_to($1, 'LATIN1'), 'LATIN1')"},
    {"TRANSLATE_UNICODE_TO_LATIN_WITH_ERROR", "t", 't', R"(regexp_replace($1, '[^\u0001-\u00FF]', chr(26), 'g'))"},
    {"TRANSLATE_CHK_LATIN_TO_UNICODE", "t", 'i', "(0 * char_length($1))"},
    {"TRANSLATE_CHK_UNICODE_TO_LATIN", "t", 'i', R"(strpos(regexp_replace(translate($1, '?', ' '), '[^\u0001-\u00FF]', '?'), '?'))"},
    {"REGEXP_SIMILAR", "ttt", 'i',
     "(CASE WHEN ($1)::text || ($2)::text IS NOT NULL THEN num_nonnulls(regexp_match($1, '^(?:' || $2 || ')$', $3)) END)", "c"},
    {"REGEXP_REPLACE", "ttt", 's', "regexp_replace($1, $2, $3, 'g')", "", shared},
    {"REGEXP_REPLACE", "tt", 's', "regexp_replace($1, $2, '', 'g')"},
    {"REGEXP_SUBSTR", "ttiit", 's',
     "((ARRAY(SELECT convoy_match[1] FROM regexp_matches(substr($1, $3), '(' || $2 || ')', 'g' || $5) AS convoy_match))[$4])", "1|1|c", shared},
    {"TO_NUMBER", "u", 'x', R"(CAST(substring($1 FROM '^ *([-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?) *$') AS numeric))"},
    {"TO_DATE", "D", 'D', "$1"},
    {"RANDOM", "ii", 'i', "CAST(floor(random() * (1.0 + $2 - $1)) + $1 AS integer)", {}, shared},
    {"SQRT", "f", 'f', "sqrt($1)", {}, shared},
    {"EXP", "f", 'f', "exp($1)", {}, shared},
    {"LN", "f", 'f', "ln($1)", {}, shared},
    {"LOG", "f", 'f', "log($1)", {}, shared},
    {"POWER", "xx", 'x', "trim_scale(power($1, $2))", {}, shared},
    {"BITAND", "aa", 'k', "($1 & $2)"},
    {"BITOR", "aa", 'k', "($1 | $2)"},
    {"BITXOR", "aa", 'k', "($1 # $2)"},
    {"YEAR", "d", 'i', "CAST(extract(year FROM $1) AS integer)", {}, !shared, Operation::Extract},
    {"MONTH", "d", 'i', "CAST(extract(month FROM $1) AS integer)", {}, !shared, Operation::Extract},
    {"DAY", "d", 'i', "CAST(extract(day FROM $1) AS integer)", {}, !shared, Operation::Extract},
    {"ADD_MONTHS", "di", 'k', "($1 + make_interval(months => $2))", {}, !shared, Operation::AddMonths},
    {"OADD_MONTHS", "Di", 'D',
     "(CASE WHEN extract(day FROM $1 + 1) = 1 THEN ($1 + 1 + make_interval(months => $2))::date - 1 "
     "ELSE ($1 + make_interval(months => $2))::date END)"},
    {"LAST_DAY", "d", 'k', "(date_trunc('month', ($1)::timestamp) + INTERVAL '1 month -1 day' + ($1)::timestamp::time)"},
    {"NEXT_DAY", "dt", 'k',
     "($1 + make_interval(days => (array_position('{SUN,MON,TUE,WED,THU,FRI,SAT}'::text[], upper(left($2, 3))) "
     "+ 12 - CAST(extract(dow FROM $1) AS integer)) % 7 + 1))"},
    {"MONTHS_BETWEEN", "dd", 'x',
     "trim_scale((extract(year FROM $1) - extract(year FROM $2)) * 12 + extract(month FROM $1) - extract(month FROM $2) "
     "+ CASE WHEN extract(day FROM $1) = extract(day FROM $2) "
     "OR extract(day FROM ($1)::date + 1) + extract(day FROM ($2)::date + 1) = 2 THEN 0 "
     "ELSE extract(epoch FROM (($1)::timestamp - date_trunc('month', ($1)::timestamp)) "
     "- (($2)::timestamp - date_trunc('month', ($2)::timestamp))) / (31 * 86400) END)"},
    {"TD_WEEK_BEGIN", "D", 'D', "(date_trunc('week', ($1 + 1)::timestamp)::date - 1)"},
    {"TD_WEEK_END", "D", 'D', "(date_trunc('week', ($1 + 1)::timestamp)::date + 5)"},
    {"TD_MONTH_BEGIN", "d", 'D', "CAST(date_trunc('month', $1) AS date)"},
    {"TD_MONTH_END", "d", 'D', "CAST(date_trunc('month', $1) + INTERVAL '1 month -1 day' AS date)"},
    {"TD_QUARTER_BEGIN", "d", 'D', "CAST(date_trunc('quarter', $1) AS date)"},
    {"TD_QUARTER_END", "d", 'D', "CAST(date_trunc('quarter', $1) + INTERVAL '3 months -1 day' AS date)"},
    {"TD_YEAR_BEGIN", "d", 'D', "CAST(date_trunc('year', $1) AS date)"},
    {"TD_YEAR_END", "d", 'D', "CAST(date_trunc('year', $1) + INTERVAL '1 year -1 day' AS date)"},
    {"BEGIN", "a", 'e', "lower($1)"},
    {"END", "a", 'e', "upper($1)"},
    {"P_INTERSECT", "aa", 'k', "NULLIF($1 * $2, 'empty')"},
    {"EQUALS", "aa", 'b', "($1 = $2)"},
    {"CONTAINS", "aa", 'b', "($1 @> $2)"},
    {"MEETS", "aa", 'b', "($1 -|- $2)"},
    {"PRECEDES", "aa", 'b', "($1 << $2)"},
    {"SUCCEEDS", "aa", 'b', "($1 >> $2)"},
    {"IMMEDIATELY_PRECEDES", "aa", 'b', "(upper($1) = lower($2))"},
    {"IMMEDIATELY_SUCCEEDS", "aa", 'b', "(lower($1) = upper($2))"},
  };
}
// clang-format on

const std::vector<Function>& all_functions() {
  static const auto functions = [] {
    auto list = plain_functions();
    for (const auto& part : calendar_parts) {
      const auto pattern = fmt::format("CAST({} AS integer)", part.pattern);
      const std::string name(part.name);
      list.push_back({"td_" + name, "d", 'i', pattern});
      // DAYNUMBER_OF_WEEK and its kin go by the same calendar, unless they are told another.
      list.push_back({replace_all(name, "_of_", "number_of_"), "d", 'i', pattern});
    }
    return list;
  }();
  return functions;
}

}  // namespace

const Function* find_function(std::string_view name, size_t arguments) {
  for (const auto& function : all_functions()) {
    const size_t optional =
        function.defaults.empty() ? 0 : std::ranges::count(function.defaults, '|') + 1;
    if (arguments <= function.arguments.size() &&
        arguments + optional >= function.arguments.size() && same_word(function.name, name)) {
      return &function;
    }
  }
  return nullptr;
}

bool is_only_teradatas(std::string_view name, size_t arguments) {
  if (const auto* function = find_function(name, arguments)) return !function->is_shared;
  return (same_word(name, "DECODE") && arguments > 2) ||
         (same_word(name, "RANK") && arguments > 0) ||
         is_one_of(name, {"ZEROIFNULL", "NULLIFZERO", "NVL",     "NVL2",    "OREPLACE",
                          "INDEX",      "CSUM",       "MSUM",    "MAVG",    "MDIFF",
                          "QUANTILE",   "MEDIAN",     "PERIOD",  "LDIFF",   "RDIFF",
                          "TO_BYTES",   "FROM_BYTES", "AVERAGE", "MINIMUM", "MAXIMUM"});
}

std::optional<size_t> count_values_before_keys(std::string_view name) {
  if (same_word(name, "RANK")) return 0;
  if (is_one_of(name, {"CSUM", "QUANTILE"})) return 1;
  return is_one_of(name, {"MSUM", "MAVG", "MDIFF"}) ? std::optional<size_t>(2) : std::nullopt;
}

void refuse_unsupported_function(std::string_view name, size_t at) {
  if (is_one_of(name, {"HASHROW", "HASHBUCKET", "HASHAMP", "HASHBAKAMP"})) {
    throw unsupported(at, upper(name) + " is not supported, since only Teradata has its values",
                      "to spread or to compare rows, use md5 or hashtext");
  }
  if (is_one_of(name, {"RANGE_N", "CASE_N", "MLINREG"})) {
    throw unsupported(at, upper(name) + " is not supported in an expression");
  }
}

}  // namespace convoy::sql
