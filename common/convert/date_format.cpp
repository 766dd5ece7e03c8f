#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "common/convert/format_phrase.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy {
namespace {

using Part = DateFormat::Part;

struct Symbol {
  std::string_view text;
  Part part;
};

// Longer symbols come before their prefixes.
constexpr auto symbols = std::to_array<Symbol>({{"YYYY", Part::Year},
                                                {"Y4", Part::Year},
                                                {"YY", Part::ShortYear},
                                                {"MMMM", Part::MonthName},
                                                {"M4", Part::MonthName},
                                                {"MMM", Part::MonthAbbreviation},
                                                {"M3", Part::MonthAbbreviation},
                                                {"MM", Part::Month},
                                                {"MI", Part::Minute},
                                                {"DDD", Part::DayOfYear},
                                                {"D3", Part::DayOfYear},
                                                {"DD", Part::Day},
                                                {"EEEE", Part::WeekdayName},
                                                {"E4", Part::WeekdayName},
                                                {"EEE", Part::WeekdayAbbreviation},
                                                {"E3", Part::WeekdayAbbreviation},
                                                {"HH", Part::Hour},
                                                {"SS", Part::Second},
                                                {"T", Part::Meridiem},
                                                {"Z", Part::Zone}});

struct Moment {
  int year = 0;
  int month = 1;
  int day = 1;
  int day_of_year = -1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::string_view fraction;
  std::string_view zone;
};

std::string_view take_digits(std::string_view& text, size_t most) {
  size_t count = 0;
  while (count < std::min(most, text.size()) && is_digit(text[count])) ++count;
  const auto digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_number(std::string_view& text, size_t fewest, size_t most, int& value) {
  const auto digits = take_digits(text, most);
  value = 0;
  for (const char c : digits) value = value * 10 + (c - '0');
  return digits.size() >= fewest;
}

// Returns the name's number from 1, or 0.
int take_name(std::string_view& text, std::span<const std::string_view> names, bool abbreviated) {
  for (size_t i = 0; i < names.size(); ++i) {
    const auto name = abbreviated ? names[i].substr(0, 3) : names[i];
    if (!starts_with_word(text, name)) continue;
    text.remove_prefix(name.size());
    return static_cast<int>(i) + 1;
  }
  return 0;
}

bool take_literal(std::string_view& text, char literal) {
  if (text.empty() || text[0] != literal) return false;
  text.remove_prefix(1);
  return true;
}

bool take_meridiem(std::string_view& text, Moment& moment) {
  const int half = take_name(text, std::to_array<std::string_view>({"AM", "PM"}), false);
  if (half == 0 || moment.hour > 12) return false;
  moment.hour = moment.hour % 12 + (half - 1) * 12;
  return true;
}

// `fewest` is how many digits a two-digit part needs.
bool take(std::string_view& text, const DateFormat::Element& element, size_t fewest,
          Moment& moment) {
  switch (element.part) {
    case Part::Literal: return take_literal(text, element.literal);
    case Part::Year: return take_number(text, 4, 4, moment.year);
    case Part::ShortYear: {
      const bool taken = take_number(text, 2, 2, moment.year);
      moment.year += 1900;  // As Teradata does by default.
      return taken;
    }
    case Part::Month: return take_number(text, fewest, 2, moment.month);
    case Part::MonthAbbreviation:
    case Part::MonthName:
      moment.month = take_name(text, month_names, element.part == Part::MonthAbbreviation);
      return moment.month != 0;
    case Part::Day: return take_number(text, fewest, 2, moment.day);
    case Part::DayOfYear: return take_number(text, 3, 3, moment.day_of_year);
    case Part::WeekdayAbbreviation:
    case Part::WeekdayName:
      return take_name(text, weekday_names, element.part == Part::WeekdayAbbreviation) != 0;
    case Part::Hour: return take_number(text, fewest, 2, moment.hour);
    case Part::Minute: return take_number(text, 2, 2, moment.minute);
    case Part::Second: return take_number(text, 2, 2, moment.second);
    case Part::Fraction:
      if (element.literal == 0 || take_literal(text, element.literal)) {
        moment.fraction = take_digits(text, element.digits);
      }
      return true;
    case Part::Meridiem: return take_meridiem(text, moment);
    case Part::Zone:
      moment.zone = text.substr(0, text.find_first_not_of("+-:0123456789Z"));
      text.remove_prefix(moment.zone.size());
      return moment.zone.empty() || !is_digit(moment.zone[0]);
  }
  return false;
}

// A day past the year's end comes out as one past December's, which no date has.
void settle_day_of_year(Moment& moment) {
  const bool leap = moment.year % 4 == 0 && (moment.year % 100 != 0 || moment.year % 400 == 0);
  const std::array lengths{31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30};
  moment.day = moment.day_of_year;
  for (moment.month = 1; moment.month < 12 && moment.day > lengths[moment.month - 1];
       ++moment.month) {
    moment.day -= lengths[moment.month - 1];
  }
  moment.day = std::min(moment.day, 32);
}

void append_pair(std::string& out, int value, char after) {
  out += static_cast<char>('0' + value / 10);
  out += static_cast<char>('0' + value % 10);
  if (after != 0) out += after;
}

}  // namespace

DateFormat::DateFormat(std::string_view phrase) {
  for (auto rest = phrase; !rest.empty();) {
    const auto* symbol = std::find_if(symbols.begin(), symbols.end(), [&](const Symbol& s) {
      return starts_with_word(rest, s.text);
    });
    const char first = to_lower(rest[0]);
    size_t used = 1;
    if (symbol != symbols.end()) {
      elements_.push_back({symbol->part});
      used = symbol->text.size();
    } else if (starts_with_word(rest, "S(") && rest.size() >= 4 && rest[3] == ')') {
      Element fraction{Part::Fraction, 0, is_digit(rest[2]) ? rest[2] - '0' : 6};
      if (!elements_.empty() && elements_.back().literal == '.') {
        fraction.literal = '.';
        elements_.pop_back();
      }
      elements_.push_back(fraction);
      used = 4;
    } else if (first == 'b' || first == 'd') {
      elements_.push_back({Part::Literal, first == 'b' ? ' ' : '.'});
    } else if (std::string_view("/-:.,' _").find(first) != std::string_view::npos) {
      elements_.push_back({Part::Literal, first});
    } else {
      throw Failure(
          fmt::format("FORMAT {} has no meaning for a date or time from {} on", show_value(phrase),
                      show_value(rest)),
          "use YYYY, YY, MM, MMM, MMMM, DD, DDD, HH, MI, SS, S(n), T, Z, B and separators");
    }
    rest.remove_prefix(used);
  }
}

bool DateFormat::has(Part part) const {
  return std::any_of(elements_.begin(), elements_.end(),
                     [&](const Element& e) { return e.part == part; });
}

bool DateFormat::has_date() const { return has(Part::Year) || has(Part::ShortYear); }

bool DateFormat::rewrite(std::string_view text, std::string& plain) const {
  const auto separates = [&](size_t i) {
    return i >= elements_.size() || elements_[i].part == Part::Literal;
  };
  Moment moment;
  for (size_t i = 0; i < elements_.size(); ++i) {
    // One digit is unambiguous only between separators.
    const size_t fewest = separates(i - 1) && separates(i + 1) ? 1 : 2;
    if (!take(text, elements_[i], fewest, moment)) return false;
  }
  if (!text.empty()) return false;
  if (moment.day_of_year >= 0) settle_day_of_year(moment);

  plain.clear();
  const bool has_time = has(Part::Hour);
  if (has_date()) {
    append_pair(plain, moment.year / 100, 0);
    append_pair(plain, moment.year % 100, '-');
    append_pair(plain, moment.month, '-');
    append_pair(plain, moment.day, has_time ? ' ' : '\0');
  }
  if (has_time) {
    append_pair(plain, moment.hour, ':');
    append_pair(plain, moment.minute, ':');
    append_pair(plain, moment.second, moment.fraction.empty() ? '\0' : '.');
    plain.append(moment.fraction).append(moment.zone);
  }
  return true;
}

}  // namespace convoy
