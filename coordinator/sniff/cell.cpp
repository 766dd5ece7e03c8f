#include "coordinator/sniff/cell.h"

#include <algorithm>

#include "common/convert/spelling.h"
#include "common/take.h"
#include "common/text.h"

namespace convoy::sniff {
namespace {

bool is_number(std::string_view text) {
  std::string bare;
  std::string plain;
  const auto is_spelt = [&](std::string_view number) {
    return respell_number(number, Spelling::DecimalPoint, plain) ||
           respell_number(number, Spelling::DecimalComma, plain);
  };
  return is_spelt(text) || (!take_unit(text, bare).empty() && is_spelt(bare));
}

bool spells_date(std::string_view text) {
  std::string plain;
  if (!respell_date(text, Spelling::ShortDayFirst, plain) &&
      !respell_date(text, Spelling::ShortMonthFirst, plain)) {
    return false;
  }
  // Only a time may follow the date, and after that AM, PM or a zone.
  auto rest = trim(std::string_view(plain).substr(10));
  const auto time = take_while(rest, [](char c) { return is_digit(c) || c == ':' || c == '.'; });
  rest = trim(rest);
  return (time.empty() && rest.empty()) ||
         (time.find(':') != std::string_view::npos && std::ranges::count(rest, ' ') <= 1 &&
          (rest.empty() || !is_digit(rest[0])));
}

// A spreadsheet's #DIV/0!, or a laboratory's <0.5.
bool is_stand_in(std::string_view text) {
  return (text[0] == '#' && text.size() > 3 && (text.back() == '!' || text.back() == '?')) ||
         ((text[0] == '<' || text[0] == '>') &&
          text.find_first_of(".,") != std::string_view::npos && is_number(trim(text.substr(1))));
}

bool is_time(std::string_view text) {
  return is_digit(text[0]) && is_digit(text.back()) && text.find(':') != std::string_view::npos &&
         text.find_first_not_of("0123456789:.") == std::string_view::npos;
}

}  // namespace

Cell cell_of(std::string_view field) {
  field = trim(field);
  if (field.empty()) return Cell::Empty;
  if (std::ranges::any_of(field, is_digit)) {
    if (is_stand_in(field)) return Cell::Missing;
    return is_number(field) || spells_date(field) || is_time(field) ? Cell::Value : Cell::Word;
  }
  if (is_one_of(field,
                {"NA",   "N/A",  "#N/A", "<NA>",    "NaN",     "NULL",   "(null)", "None", "nil",
                 "\\N",  "-",    "--",   "?",       ".",       "..",     "Inf",    "-Inf", "n.a.",
                 "n.d.", "k.A.", "ND",   "unknown", "missing", "absent", "TBD"}) ||
      is_stand_in(field)) {
    return Cell::Missing;
  }
  return is_one_of(field, {"true", "false"}) ? Cell::Value : Cell::Word;
}

bool is_date(std::string_view field) {
  field = trim(field);
  return !field.empty() && spells_date(field) && !is_number(field);
}

}  // namespace convoy::sniff
