#include "common/convert/spelling.h"

#include <fmt/core.h>

#include <utility>

#include "common/text.h"

namespace convoy {
namespace {

constexpr std::string_view hundredths = "%/100";
constexpr std::string_view before_last_year = " to ";

std::optional<Spelling> spelling_named(std::string_view name) {
  for (size_t i = 0; i < spelling_names.size(); ++i) {
    if (same_word(name, spelling_names[i])) return static_cast<Spelling>(i);
  }
  return std::nullopt;
}

}  // namespace

Spelling opposite_of(Spelling spelling) {
  using enum Spelling;
  for (const auto& [one, other] : {std::pair{DecimalPoint, DecimalComma},
                                   {DayFirst, MonthFirst},
                                   {ShortDayFirst, ShortMonthFirst}}) {
    if (spelling == one || spelling == other) return spelling == one ? other : one;
  }
  return spelling;
}

std::string name_of(const Notation& notation) {
  if (auto proved = notation; std::exchange(proved.is_unproved, false)) {
    return name_of(proved) + '?';
  }
  const auto name = std::string(name_of(notation.spelling));
  if (notation.is_hundredths) return name + std::string(hundredths);
  if (notation.last_year != posix_last_year) {
    return fmt::format("{}{}{}", name, before_last_year, notation.last_year);
  }
  const auto& unit = notation.unit;
  if (unit == "%") return name + unit;
  return unit + (!unit.empty() && is_letter(unit[0]) && !unit.ends_with('$') ? " " : "") + name;
}

std::optional<Notation> notation_named(std::string_view name) {
  Notation notation{.is_unproved = name.ends_with('?')};
  if (notation.is_unproved) name.remove_suffix(1);
  notation.is_hundredths = name.ends_with(hundredths);
  if (notation.is_hundredths) name.remove_suffix(hundredths.size() - 1);
  const size_t limit = name.find(before_last_year);
  std::string rest(name.substr(0, limit));
  notation.unit = take_unit(name, rest);
  const auto spelling = spelling_named(rest);
  if (!spelling || (!notation.unit.empty() && !spells_numbers(*spelling))) return std::nullopt;
  notation.spelling = *spelling;
  if (limit == std::string_view::npos) return notation;
  const auto year = parse_integer(name.substr(limit + before_last_year.size())).value_or(0);
  if (year < 100 || year > 9999 || !takes_short_years(*spelling)) return std::nullopt;
  notation.last_year = static_cast<int32_t>(year);
  return notation;
}

bool respell(std::string_view text, const Notation& notation, std::string& plain) {
  if (notation.is_unproved) {
    auto sure = notation;
    sure.is_unproved = false;
    if (!respell(text, sure, plain)) return false;
    std::string other;
    sure.spelling = opposite_of(sure.spelling);
    return !respell(text, sure, other) || other == plain;
  }
  if (!spells_numbers(notation.spelling)) {
    return respell_date(text, notation.spelling, plain, notation.last_year);
  }
  if (notation.unit.empty()) return respell_number(text, notation.spelling, plain);
  std::string number;
  const auto unit = take_unit(text, number);
  if ((!unit.empty() && unit != notation.unit) ||
      !respell_number(unit.empty() ? text : number, notation.spelling, plain)) {
    return false;
  }
  if (!notation.is_hundredths) return true;
  // Among percentages, a bare 0.5 may be a half or a two-hundredth.
  if (unit.empty()) return plain.find_first_not_of("-0.") == std::string::npos;
  const bool has_exponent = plain.find_first_of("eE") != std::string::npos;
  plain += "e-2";
  return !has_exponent;
}

}  // namespace convoy
