#pragma once

// Teradata's FORMAT phrases, as rules for reading text.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/messages/plan.h"

namespace convoy {

constexpr auto month_names =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto weekday_names = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

class DateFormat {
 public:
  enum class Part : uint8_t {
    Literal,
    Year,
    ShortYear,
    Month,
    MonthAbbreviation,
    MonthName,
    Day,
    DayOfYear,
    WeekdayAbbreviation,
    WeekdayName,
    Hour,
    Minute,
    Second,
    Fraction,
    Meridiem,
    Zone
  };
  struct Element {
    Part part;
    char literal = 0;  // For Fraction, the radix point before it, if any.
    int digits = 0;    // For Fraction.
  };

  // Throws Failure if `phrase` is not a date or time format.
  explicit DateFormat(std::string_view phrase);

  // Writes the ISO form of `text`, without judging whether such a day exists. False if the text
  // has another shape.
  bool rewrite(std::string_view text, std::string& plain) const;

  bool has(Part part) const;
  bool has_date() const;
  const std::vector<Element>& elements() const { return elements_; }

 private:
  std::vector<Element> elements_;
};

// 9(3) becomes 999. (I) and (F), the type's own digit counts, are left as one.
std::string expand_repeats(std::string_view phrase);

// Whether the commas among the digits before a point all mark thousands: 1,5 is not 15.
bool is_well_grouped(std::string_view whole);

class NumberFormat {
 public:
  // Throws Failure if `phrase` is not a number format.
  explicit NumberFormat(std::string_view phrase);

  bool rewrite(std::string_view text, std::string& plain) const;
  // Whether it reads only what is a plain number anyway.
  bool is_plain() const;

 private:
  bool rewrite_unzoned(std::string_view text, std::string& plain) const;

  bool zoned_ = false;  // The last digit carries the sign.
  bool grouped_ = false;
  bool currency_ = false;
  bool trailing_sign_ = false;
  size_t implied_decimals_ = 0;
  std::vector<std::pair<char, size_t>> inserted_;  // With the number of digits after each.
};

// Not phrases that a script can write: they stand for Teradata's own text for these types, which
// PostgreSQL would read as other values.
constexpr std::string_view period_format = "PERIOD";
constexpr std::string_view interval_format = "DAY TO SECOND";

// (begin, end) includes its beginning.
struct PeriodFormat {
  static bool rewrite(std::string_view text, std::string& plain);
};
// The sign of -1 02:00 covers the hours too.
struct IntervalFormat {
  static bool rewrite(std::string_view text, std::string& plain);
};

// The format for reading values of one type.
class InputFormat {
 public:
  // Throws Failure if `phrase` cannot describe a whole value of that kind.
  InputFormat(std::string_view phrase, TypeKind kind);

  bool rewrite(std::string_view text, std::string& plain) const {
    return std::visit([&](const auto& format) { return format.rewrite(text, plain); }, format_);
  }

 private:
  std::variant<PeriodFormat, IntervalFormat, NumberFormat, DateFormat> format_;
};

}  // namespace convoy
