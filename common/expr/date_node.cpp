// Every operand has been cast to its type: a Date, a Timestamp, or a whole Exact of 32 bits.
#include "common/batch/exact.h"
#include "common/calendar.h"
#include "common/expr/node.h"

#include <cmath>

namespace convoy::expr {
namespace {

using namespace calendar;
using Kind = Datum::Kind;

Datum out_of_range(Row row) { return row.refuse("22008", "the date is out of range"); }

int64_t day_of(Datum moment) {
  return moment.is(Kind::Date) ? moment.number()
                               : floor_divide(moment.number(), microseconds_a_day);
}

int64_t time_of(Datum timestamp) {
  return timestamp.number() - day_of(timestamp) * microseconds_a_day;
}

Datum timestamp_of(Row row, exact::Wide microseconds) {
  return microseconds < exact::Wide{first_day} * microseconds_a_day ||
                 microseconds >= exact::Wide{timestamp_end_day} * microseconds_a_day
             ? out_of_range(row)
             : Datum(Kind::Timestamp, static_cast<int64_t>(microseconds));
}

Datum add_days(Row row, Datum date, Datum days) {
  if (date.is_infinite()) return date;
  const int64_t sum = date.number() + days.number();
  return sum < first_day || sum >= date_end_day ? out_of_range(row) : Datum(Kind::Date, sum);
}

Datum subtract_dates(Row row, Datum a, Datum b) {
  if (a.is_infinite() || b.is_infinite()) return out_of_range(row);
  return Datum::exact(a.number() - b.number());
}

// A day that the month lacks becomes its last.
Datum add_months(Row row, Datum timestamp, Datum months) {
  if (timestamp.is_infinite()) return timestamp;
  const auto date = date_of(day_of(timestamp));
  const int64_t count = date.year * 12 + date.month - 1 + months.number();
  const int64_t year = floor_divide(count, 12);
  int64_t days = 0;
  for (int day = date.day; !count_days(year, static_cast<int>(count - year * 12) + 1, day, days);) {
    if (--day < 28) return out_of_range(row);
  }
  return timestamp_of(row, exact::Wide{days} * microseconds_a_day + time_of(timestamp));
}

Datum add_seconds(Row row, Datum timestamp, Datum seconds) {
  if (timestamp.is_infinite()) return timestamp;
  return timestamp_of(row, exact::Wide{seconds.number()} * 1'000'000 + timestamp.number());
}

Datum date_part(Row /*row*/, Datum timestamp) {
  if (!timestamp.is_infinite()) return {Kind::Date, day_of(timestamp)};
  return {Kind::Date, timestamp.number() < 0 ? INT32_MIN : INT32_MAX};
}

}  // namespace

NodePointer date_node(const Expression& expression, Nodes operands, const Rules& rules) {
  switch (expression.operation) {
    case Operation::AddDays: return strict<2>(std::move(operands), rules, &add_days);
    case Operation::SubtractDates: return strict<2>(std::move(operands), rules, &subtract_dates);
    case Operation::AddMonths: return strict<2>(std::move(operands), rules, &add_months);
    case Operation::AddSeconds: return strict<2>(std::move(operands), rules, &add_seconds);
    case Operation::DateOf: return strict<1>(std::move(operands), rules, &date_part);
    default: break;
  }
  const std::string_view part = expression.text;
  return strict<1>(std::move(operands), rules, [part](Row, Datum moment) {
    // The server gives an infinite moment an infinite year, and no other parts.
    if (moment.is_infinite()) {
      return part == "year" ? Datum::of_float(moment.number() < 0 ? -INFINITY : INFINITY) : Datum();
    }
    if (part == "hour") return Datum::exact(time_of(moment) / 3'600'000'000);
    if (part == "minute") return Datum::exact(time_of(moment) / 60'000'000 % 60);
    const auto [year, month, day] = date_of(day_of(moment));
    return Datum::exact(part == "day" ? day : part == "month" ? month : year > 0 ? year : year - 1);
  });
}

}  // namespace convoy::expr
