#pragma once

// Numbers and dates as people and spreadsheets write them. The sniffer and the readers share these
// rules, so a spelling that was chosen for a column reads the values that it was chosen for.

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "common/messages/layout.h"

namespace convoy {

// As the attribute Spellings has them.
constexpr auto spelling_names = std::to_array<std::string_view>(
    {"plain", "1,234.5", "1.234,5", "YYYY/MM/DD", "DD/MM/YYYY", "MM/DD/YYYY", "YY/MM/DD",
     "DD/MM/YY", "MM/DD/YY", "serial", "array", "presence", "epoch", "epoch-ms", "YYYYMMDDHHMISS"});

constexpr std::string_view name_of(Spelling spelling) {
  return spelling_names.at(static_cast<size_t>(spelling));
}
// As in $1,234.5, 1,234.5%/100 and DD/MM/YY to 2030.
std::string name_of(const Notation& notation);
std::optional<Notation> notation_named(std::string_view name);

constexpr bool spells_numbers(Spelling spelling) {
  return spelling == Spelling::DecimalPoint || spelling == Spelling::DecimalComma;
}
// With the other decimal mark, or with the day and the month the other way round.
Spelling opposite_of(Spelling spelling);
constexpr bool takes_short_years(Spelling spelling) {
  return spelling >= Spelling::ShortYearFirst && spelling <= Spelling::ShortMonthFirst;
}

// Each writes PostgreSQL's form of `text`, which has no blanks around it. False if the text is not
// spelt so.
bool respell(std::string_view text, const Notation& notation, std::string& plain);
bool respell_number(std::string_view text, Spelling spelling, std::string& plain);
// Whatever follows the date is passed on as its time. The day may be one that its month lacks.
bool respell_date(std::string_view text, Spelling spelling, std::string& plain,
                  int last_year = posix_last_year);

// Where an ISO date and time has a zone like GMT+1, which people put east of Greenwich and the
// server west. npos if it has none.
size_t find_signed_zone(std::string_view text);

// The currency sign or % that stands before or after a number, as in -$5, R$ 5 and 5 €. `number`
// gets the rest of the text. Empty if there is no such sign.
std::string_view take_unit(std::string_view text, std::string& number);

}  // namespace convoy
