#include "common/convert/temporal.h"

#include <fast_float/fast_float.h>

#include <cmath>
#include <limits>

#include "common/convert/fast_path.h"
#include "common/take.h"

namespace convoy {
namespace {

using namespace calendar;

constexpr int64_t micros_per_second = 1'000'000;

enum class Zone : uint8_t { None, Offset, Named };

struct Moment {
  int64_t day = 0;
  int64_t micros = 0;
  Zone zone = Zone::None;
  int64_t offset_seconds = 0;

  bool is_shifted() const { return zone == Zone::Named || offset_seconds != 0; }
};

Verdict take_date(std::string_view& text, bool before_christ, Moment& moment) {
  int year = 0;
  int month = 0;
  int day = 0;
  const int digits = take_digits(text, 8, year);
  if (digits == 8) {
    month = year / 100 % 100;
    day = year % 100;
    year /= 10000;
  } else if (digits < 4 || !take(text, '-') || take_digits(text, 2, month) == 0 ||
             !take(text, '-') || take_digits(text, 2, day) == 0) {
    return Verdict::Invalid;
  }
  if (year == 0) return Verdict::OutOfRange;
  return count_days(before_christ ? 1 - year : year, month, day, moment.day) ? Verdict::Ok
                                                                             : Verdict::OutOfRange;
}

// Through a double, because that is how the server rounds the seventh digit.
int64_t take_fraction(std::string_view& text) {
  size_t size = 1;
  while (size < text.size() && is_digit(text[size])) ++size;
  double fraction = 0;
  if (size == 1) return 0;
  fast_float::from_chars(text.data(), text.data() + size, fraction);
  text.remove_prefix(size);
  return static_cast<int64_t>(std::rint(fraction * 1e6));
}

Verdict read_zone(std::string_view text, Moment& moment) {
  if (text.empty()) return Verdict::Ok;
  moment.zone = Zone::Offset;
  if (is_one_of(text, {"Z", "UTC", "GMT"})) return Verdict::Ok;
  // The server would take GMT+1 to be west of Greenwich, and no writer of a file means that.
  if (is_one_of(text.substr(0, 4), {"GMT+", "GMT-", "UTC+", "UTC-"})) return Verdict::Invalid;
  if (is_letter(text[0])) {
    moment.zone = Zone::Named;
    return Verdict::Ok;
  }
  const bool west = take(text, '-');
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if (!west && !take(text, '+')) return Verdict::Invalid;
  const int digits = take_digits(text, 2, hours);
  const bool colon = take(text, ':');
  if (digits == 0 || ((colon || !text.empty()) && take_digits(text, 2, minutes) != 2)) {
    return Verdict::Invalid;
  }
  if ((colon && take(text, ':') && take_digits(text, 2, seconds) != 2) || !text.empty()) {
    return Verdict::Invalid;
  }
  if (hours > 15 || minutes > 59 || seconds > 59) return Verdict::OutOfRange;
  moment.offset_seconds = int64_t{hours * 3600 + minutes * 60 + seconds} * (west ? -1 : 1);
  return Verdict::Ok;
}

Verdict read_time(std::string_view text, Moment& moment) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t fraction = 0;
  bool has_seconds = true;
  const int digits = take_digits(text, 6, hour);
  if (digits == 6) {
    second = hour % 100;
    minute = hour / 100 % 100;
    hour /= 10000;
    // The server checks the parts of this compact form only in some positions.
    if (hour > 23 || second > 59) return Verdict::OutOfRange;
  } else {
    if (digits == 0 || digits > 2 || !take(text, ':') || take_digits(text, 2, minute) == 0) {
      return Verdict::Invalid;
    }
    has_seconds = take(text, ':');
    if (has_seconds && take_digits(text, 2, second) == 0) return Verdict::Invalid;
  }
  if (has_seconds && text.starts_with('.')) fraction = take_fraction(text);
  text = trim(text);
  if (is_one_of(text.substr(0, 3), {"AM", "PM", "AM ", "PM "})) {
    if (hour > 12) return Verdict::OutOfRange;
    hour = hour % 12 + (to_lower(text[0]) == 'p' ? 12 : 0);
    text = trim(text.substr(2));
  }
  moment.micros = (hour * 3600 + minute * 60 + second) * micros_per_second + fraction;
  if (minute > 59 || second > 60 || moment.micros > microseconds_a_day) return Verdict::OutOfRange;
  return read_zone(text, moment);
}

Verdict read_moment(std::string_view text, Moment& moment) {
  if (auto zone = text; fast_path::take_timestamp(zone, moment.micros) &&
                        (zone.empty() || zone == "Z" ||
                         ((zone[0] == '+' || zone[0] == '-') && is_digit(zone.back())))) {
    moment.day = floor_divide(moment.micros, microseconds_a_day);
    moment.micros -= moment.day * microseconds_a_day;
    return read_zone(zone, moment);
  }
  moment = {};
  const bool before_christ = text.size() > 3 && to_lower(text.back()) == 'c' &&
                             same_word(text.substr(text.size() - 3), " BC");
  if (before_christ) text = trim(text.substr(0, text.size() - 3));
  const auto verdict = take_date(text, before_christ, moment);
  if (verdict != Verdict::Ok || text.empty()) return verdict;
  if (!take(text, ' ') && !take(text, 'T') && !take(text, 't')) return Verdict::Invalid;
  return read_time(trim(text), moment);
}

template <class Integer>
Verdict put_infinity(std::string_view text, char*& out) {
  const bool negative = take(text, '-');
  if (!same_word(text, "infinity")) return Verdict::Invalid;
  put_big_endian(
      out, negative ? std::numeric_limits<Integer>::min() : std::numeric_limits<Integer>::max());
  return Verdict::Ok;
}

[[gnu::noinline]] Verdict put_any_date(std::string_view text, char*& out) {
  if (!is_digit(text[0])) return put_infinity<int32_t>(text, out);
  Moment moment;
  if (const auto verdict = read_moment(text, moment); verdict != Verdict::Ok) return verdict;
  if (moment.micros != 0 || moment.is_shifted()) return Verdict::WouldCut;
  if (moment.day < first_day || moment.day >= date_end_day) return Verdict::OutOfRange;
  put_big_endian(out, static_cast<int32_t>(moment.day));
  return Verdict::Ok;
}

// `judge` decides whether a moment's zone can be dealt with here.
template <class Judge>
Verdict put_timestamp(std::string_view text, char*& out, Judge judge) {
  if (!is_digit(text[0])) return put_infinity<int64_t>(text, out);
  Moment moment;
  auto verdict = read_moment(text, moment);
  if (verdict == Verdict::Ok) verdict = judge(moment);
  if (verdict != Verdict::Ok) return verdict;
  if (moment.day > timestamp_end_day) return Verdict::OutOfRange;
  const int64_t micros =
      moment.day * microseconds_a_day + moment.micros - moment.offset_seconds * micros_per_second;
  if (micros < first_day * microseconds_a_day || micros >= timestamp_end_day * microseconds_a_day) {
    return Verdict::OutOfRange;
  }
  put_big_endian(out, micros);
  return Verdict::Ok;
}

}  // namespace

Verdict encode_date(std::string_view text, int32_t /*modifier*/, char*& out) {
  int64_t day = 0;
  if (!fast_path::read_date(text, day)) return put_any_date(text, out);
  put_big_endian(out, static_cast<int32_t>(day));
  return Verdict::Ok;
}

Verdict encode_time(std::string_view text, int32_t /*modifier*/, char*& out) {
  Moment moment;
  if (const auto verdict = read_time(text, moment); verdict != Verdict::Ok) return verdict;
  if (moment.is_shifted()) return Verdict::WouldCut;
  put_big_endian(out, moment.micros);
  return Verdict::Ok;
}

Verdict encode_timestamp(std::string_view text, int32_t /*modifier*/, char*& out) {
  return put_timestamp(text, out, [](const Moment& moment) {
    return moment.is_shifted() ? Verdict::WouldCut : Verdict::Ok;
  });
}

Verdict encode_timestamptz(std::string_view text, int32_t /*modifier*/, char*& out) {
  return put_timestamp(text, out, [](const Moment& moment) {
    return moment.zone == Zone::Offset ? Verdict::Ok : Verdict::AskServer;
  });
}

Verdict encode_timestamptz_in_utc(std::string_view text, int32_t /*modifier*/, char*& out) {
  return put_timestamp(text, out, [](const Moment& moment) {
    return moment.zone == Zone::Named ? Verdict::AskServer : Verdict::Ok;
  });
}

}  // namespace convoy
