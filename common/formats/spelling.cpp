#include "common/formats/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <span>

#include "common/formats/format_phrase.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr std::string_view typographic_minus = "\u2212";
constexpr auto other_thousands_marks =
    std::to_array<std::string_view>({" ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"});

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_while(std::string_view& text, bool (*holds)(char)) {
  const auto taken = text.substr(0, std::ranges::find_if_not(text, holds) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

// Returns whether it was a minus, in any of its forms.
bool take_sign(std::string_view& text) {
  if (take(text, "-") || take(text, typographic_minus)) return true;
  const bool is_bracketed = text.starts_with('(') && text.ends_with(')');
  if (!is_bracketed && !text.ends_with('-')) {
    take(text, "+");
    return false;
  }
  text = text.substr(is_bracketed ? 1 : 0, text.size() - (is_bracketed ? 2 : 1));
  return true;
}

// The groups after the first. India has groups of two before the last.
bool take_groups(std::string_view& text, std::string_view usual_mark, std::string& plain) {
  auto mark = usual_mark;
  for (const auto other : other_thousands_marks) {
    if (text.starts_with(other)) mark = other;
  }
  size_t size = 3;
  while (take(text, mark)) {
    const auto group = take_while(text, is_digit);
    size = group.size();
    if (size != 3 && (size != 2 || mark != ",")) return false;
    plain += group;
  }
  return size == 3;
}

struct DatePart {
  int value = 0;
  size_t digits = 0;  // None for the name of a month.
};

// From 1, or 0.
int number_of(std::string_view word, std::span<const std::string_view> names) {
  for (size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
    if (starts_with_word(names[i], word)) return static_cast<int>(i) + 1;
  }
  return 0;
}

bool separates(char c) { return c == '/' || c == '-' || c == '.' || c == ',' || c == ' '; }

DatePart part_of(std::string_view digits) {
  return {static_cast<int>(parse_integer(digits).value_or(0)), digits.size()};
}

bool take_part(std::string_view& text, DatePart& part) {
  const auto digits = take_while(text, is_digit);
  if (digits.empty()) {
    part.value = number_of(take_while(text, is_letter), month_names);
    return part.value != 0;
  }
  part = part_of(digits.substr(0, 4));
  if (is_one_of(text.substr(0, 2), {"st", "nd", "rd", "th"})) text.remove_prefix(2);
  return digits.size() <= 2 || digits.size() == 4;
}

// Eight digits, or six, in a row. With a year of this century or the last at their end, eight are
// no date in ISO's order.
bool take_compact(std::string_view& text, bool is_year_first, std::array<DatePart, 3>& parts) {
  auto rest = text;
  auto digits = take_while(rest, is_digit);
  if (digits.size() != 8 && digits.size() != 6) return false;
  if (digits.size() == 8) is_year_first = !is_one_of(digits.substr(4, 2), {"19", "20"});
  const size_t year_digits = digits.size() - 4;
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t size = i == (is_year_first ? 0 : 2) ? year_digits : 2;
    parts[i] = part_of(digits.substr(0, size));
    digits.remove_prefix(size);
  }
  text = rest;
  return true;
}

bool take_parts(std::string_view& text, bool is_year_first, std::array<DatePart, 3>& parts) {
  if (take_compact(text, is_year_first, parts)) return true;
  if (auto rest = text; number_of(take_while(rest, is_letter), weekday_names) != 0) {
    take_while(rest, separates);
    text = rest;
  }
  std::array<std::string_view, 2> marks;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) marks[i - 1] = take_while(text, separates);
    if (!take_part(text, parts[i])) return false;
  }
  const bool has_name = parts[0].digits == 0 || parts[1].digits == 0;
  return parts[2].digits > 0 &&
         (has_name || (marks[0] == marks[1] && marks[0].find(',') == std::string_view::npos));
}

// Spreadsheets count from 1899-12-30, and are a day off before March 1900.
bool respell_serial(std::string_view text, std::string& plain) {
  using namespace std::chrono;
  plain = replace_all(text, ",", ".");
  double count = 0;
  const char* end = plain.data() + plain.size();
  if (std::from_chars(plain.data(), end, count, std::chars_format::fixed).ptr != end ||
      !(count >= 61 && count < 2'958'466)) {
    return false;
  }
  // A spreadsheet's times are exact to the millisecond at best.
  const auto moment = sys_days(1899y / 12 / 30) + milliseconds(std::llround(count * 86'400'000));
  const auto day = floor<days>(moment);
  const year_month_day date(day);
  const hh_mm_ss time(moment - day);
  plain = fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}.{:03}", static_cast<int>(date.year()),
                      static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                      time.hours().count(), time.minutes().count(), time.seconds().count(),
                      time.subseconds().count());
  if (moment == day) plain.resize(10);
  return true;
}

}  // namespace

std::optional<Spelling> spelling_named(std::string_view name) {
  for (size_t i = 0; i < spelling_names.size(); ++i) {
    if (same_word(name, spelling_names[i])) return static_cast<Spelling>(i);
  }
  return std::nullopt;
}

bool respell_number(std::string_view text, Spelling spelling, std::string& plain) {
  const bool has_comma = spelling == Spelling::DecimalComma;
  plain = take_sign(text) ? "-" : "";
  const auto first = take_while(text, is_digit);
  plain += first;
  if (!first.empty() && first.size() <= 3 && first[0] != '0' &&
      !take_groups(text, has_comma ? "." : ",", plain)) {
    return false;
  }
  std::string_view fraction;
  if (take(text, has_comma ? "," : ".")) {
    fraction = take_while(text, is_digit);
    plain.append(".").append(fraction);
  }
  if (first.empty() && fraction.empty()) return false;
  if (text.empty()) return true;
  plain += text;
  if (!take(text, "e") && !take(text, "E")) return false;
  if (!take(text, "-")) take(text, "+");
  return !take_while(text, is_digit).empty() && text.empty();
}

bool respell_date(std::string_view text, Spelling spelling, std::string& plain) {
  using enum Spelling;
  if (spelling == Serial) return respell_serial(text, plain);
  const bool is_year_first = spelling == YearFirst || spelling == ShortYearFirst;
  std::array<DatePart, 3> parts;
  if (!take_parts(text, is_year_first, parts)) return false;
  auto [day, month, year] = parts;
  if (day.digits == 4 || (spelling == ShortYearFirst && year.digits != 4 && day.digits != 0)) {
    std::swap(day, year);
  } else if (day.digits == 0 ||
             (month.digits != 0 && (spelling == MonthFirst || spelling == ShortMonthFirst))) {
    std::swap(day, month);
  } else if (month.digits != 0 && is_year_first) {
    return false;
  }
  if (year.digits == 2 && spelling >= ShortYearFirst) {
    year.value += year.value < 69 ? 2000 : 1900;
  } else if (year.digits != 4) {
    return false;
  }
  if (day.digits == 0 || day.value < 1 || day.value > 31 || month.value < 1 || month.value > 12) {
    return false;
  }
  plain = fmt::format("{:04}-{:02}-{:02}", year.value, month.value, day.value);
  if (text.empty()) return true;
  take(text, ",");
  if (!take(text, " ") && !take(text, "T")) return false;
  // Recent versions of many systems put a narrow space before AM and PM.
  plain.append(" ").append(replace_all(trim(text), "\u202F", " "));
  return true;
}

}  // namespace convoy
