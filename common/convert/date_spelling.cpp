#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <span>

#include "common/convert/format_phrase.h"
#include "common/convert/spelling.h"
#include "common/take.h"
#include "common/text.h"

namespace convoy {
namespace {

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

using Moment = std::chrono::sys_time<std::chrono::microseconds>;

std::string iso_text(Moment moment) {
  using namespace std::chrono;
  const auto day = floor<days>(moment);
  const year_month_day date(day);
  const hh_mm_ss time(moment - day);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     time.subseconds().count());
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
  plain = iso_text(moment);
  if (moment == floor<days>(moment)) plain.resize(10);
  return true;
}

// A count since 1970 in UTC, whose unit has `digits` digits of microseconds.
bool respell_epoch(std::string_view text, size_t digits, std::string& plain) {
  using namespace std::chrono;
  plain = take(text, "-") ? "-" : "";
  const auto whole = take_while(text, is_digit);
  auto fraction = take(text, ".") ? take_while(text, is_digit) : "";
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (whole.empty() || !text.empty() || fraction.size() > digits) return false;
  const auto count =
      parse_integer(plain.append(whole).append(fraction).append(digits - fraction.size(), '0'));
  const Moment moment(microseconds(count.value_or(0)));
  if (!count || moment < sys_days(1y / 1 / 1) || moment >= sys_days(10000y / 1 / 1)) return false;
  plain = iso_text(moment) + "+00";
  return true;
}

// What follows a date. Oracle writes 01.02.03.000000 PM, and SAS and web servers put a colon first.
bool append_time(std::string_view text, std::string& plain) {
  if (text.empty()) return true;
  take(text, ",");
  if (!take(text, " ") && !take(text, "T") && !take(text, ":")) return false;
  const size_t start = plain.append(" ").size();
  // Recent versions of many systems put a narrow space before AM and PM.
  plain.append(replace_all(trim(text), "\u202F", " "));
  const size_t mark = plain.find_first_not_of("0123456789", start);
  if (mark - start <= 2 && mark + 5 < plain.size() && plain[mark] == '.' &&
      plain[mark + 3] == '.') {
    plain[mark] = plain[mark + 3] = ':';
  }
  const size_t zone = find_signed_zone(plain);
  if (zone == std::string::npos) return true;
  // JavaScript adds the zone's name in brackets.
  if (plain.ends_with(')')) plain.resize(std::min(plain.find(" (", zone), plain.size()));
  plain.erase(zone, 3);
  return true;
}

// YYYYMMDDHHMISS, with whatever follows its seconds.
bool respell_compact_time(std::string_view text, std::string& plain) {
  auto rest = text;
  if (take_while(rest, is_digit).size() != 14 || text.substr(4, 2) > "12" ||
      text.substr(6, 2) > "31" || text.substr(8, 2) > "24") {
    return false;
  }
  plain = fmt::format("{}-{}-{} {}:{}:{}", text.substr(0, 4), text.substr(4, 2), text.substr(6, 2),
                      text.substr(8, 2), text.substr(10, 2), text.substr(12));
  return true;
}

}  // namespace

size_t find_signed_zone(std::string_view text) {
  const size_t sign = text.find_first_of("+-", 11);
  return sign != std::string_view::npos && is_one_of(text.substr(sign - 3, 3), {"GMT", "UTC"})
             ? sign - 3
             : std::string_view::npos;
}

bool respell_date(std::string_view text, Spelling spelling, std::string& plain, int last_year) {
  using enum Spelling;
  if (spelling == Serial) return respell_serial(text, plain);
  if (spelling == EpochSeconds) return respell_epoch(text, 6, plain);
  if (spelling == EpochMilliseconds) return respell_epoch(text, 3, plain);
  if (respell_compact_time(text, plain)) return true;
  const bool is_year_first =
      spelling == YearFirst || spelling == CompactTime || spelling == ShortYearFirst;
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
  if (year.digits == 2 && takes_short_years(spelling)) {
    year.value = last_year - (last_year - year.value) % 100;
  } else if (year.digits != 4) {
    return false;
  }
  if (day.digits == 0 || day.value < 1 || day.value > 31 || month.value < 1 || month.value > 12) {
    return false;
  }
  plain = fmt::format("{:04}-{:02}-{:02}", year.value, month.value, day.value);
  return append_time(text, plain);
}

}  // namespace convoy
