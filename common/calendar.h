#pragma once

// The Gregorian calendar as PostgreSQL has it. Days count from 2000-01-01, and year 0 is 1 BC. The
// years of std::chrono end at 32767, and PostgreSQL's do not.

#include <array>
#include <cstdint>

namespace convoy::calendar {

constexpr int64_t microseconds_a_day = 86'400'000'000;
// The range of a date, and that of a timestamp.
constexpr int64_t first_day = -2'451'545;
constexpr int64_t date_end_day = 2'145'031'949;
constexpr int64_t timestamp_end_day = 106'751'983;

struct Date {
  int64_t year;
  int month;
  int day;
};

constexpr int64_t floor_divide(int64_t value, int64_t by) {
  return value / by - (value % by < 0 ? 1 : 0);
}

// It counts in cycles of 400 years that start on 1 March.
constexpr Date date_of(int64_t days) {
  const int64_t since_year_0 = days + 730'425;
  const int64_t cycle = floor_divide(since_year_0, 146'097);
  const int64_t day = since_year_0 - cycle * 146'097;
  const int64_t years = (day - day / 1460 + day / 36'524 - day / 146'096) / 365;
  const auto since_march = static_cast<int>(day - (years * 365 + years / 4 - years / 100));
  const int months = (since_march * 5 + 2) / 153;
  return {cycle * 400 + years + (months >= 10 ? 1 : 0), (months + 2) % 12 + 1,
          since_march - (months * 153 + 2) / 5 + 1};
}

// False if there is no such date.
[[gnu::always_inline]] inline bool count_days(int64_t year, int month, int day, int64_t& days) {
  static constexpr std::array lengths{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  static constexpr std::array since_march{306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
  if (month < 1 || month > 12 || day < 1 || year < -4713) return false;
  // Counting years from March puts the leap day last. Adding a multiple of 400 years keeps the
  // calendar, and makes the divisions round down.
  const auto shifted = static_cast<uint32_t>(year + 4800);
  if (day > lengths[month - 1]) {
    const bool leap = shifted % 4 == 0 && (shifted % 100 != 0 || shifted % 400 == 0);
    if (month != 2 || day > 29 || !leap) return false;
  }
  const auto from_march = [](uint32_t y) {
    return int64_t{y} * 365 + y / 4 - y / 100 + y / 100 / 4;
  };
  days = from_march(shifted - static_cast<uint32_t>(month < 3)) + since_march[month - 1] + day - 1 -
         (from_march(6799) + since_march[0]);
  return true;
}

}  // namespace convoy::calendar
