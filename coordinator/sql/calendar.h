#pragma once

#include <array>
#include <string_view>

namespace convoy::sql {

// A column of SYS_CALENDAR.CALENDAR, and the function of that name after TD_. Weeks start on
// Sunday, and a partial first week is week 0.
struct CalendarPart {
  std::string_view name;
  std::string_view pattern;  // Of the date $1.
};

constexpr auto calendar_parts = std::to_array<CalendarPart>({
    {"day_of_week", "extract(dow FROM $1) + 1"},
    {"day_of_month", "extract(day FROM $1)"},
    {"day_of_year", "extract(doy FROM $1)"},
    {"day_of_calendar", "CAST($1 AS date) - DATE '1899-12-31'"},
    {"weekday_of_month", "div(extract(day FROM $1) + 6, 7)"},
    {"week_of_month", "div(extract(day FROM $1) - extract(dow FROM $1) + 6, 7)"},
    {"week_of_year", "div(extract(doy FROM $1) - extract(dow FROM $1) + 6, 7)"},
    {"week_of_calendar", "(CAST($1 AS date) - DATE '1899-12-31') / 7"},
    {"month_of_quarter", "(extract(month FROM $1) - 1) % 3 + 1"},
    {"month_of_year", "extract(month FROM $1)"},
    {"month_of_calendar", "(extract(year FROM $1) - 1900) * 12 + extract(month FROM $1)"},
    {"quarter_of_year", "extract(quarter FROM $1)"},
    {"quarter_of_calendar", "(extract(year FROM $1) - 1900) * 4 + extract(quarter FROM $1)"},
    {"year_of_calendar", "extract(year FROM $1)"},
});

}  // namespace convoy::sql
