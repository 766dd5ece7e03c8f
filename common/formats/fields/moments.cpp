#include "common/formats/fields/moments.h"

#include <array>

#include "common/convert/temporal.h"

namespace convoy {
namespace {

using namespace std::chrono;

constexpr sys_days epoch = year{2000} / 1 / 1;
constexpr int64_t micros_per_minute = 60'000'000;
constexpr int64_t micros_per_day = 1440 * micros_per_minute;
constexpr std::array<int64_t, 7> micros_per_digit{1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
constexpr int utc_zone_hour = 16;

bool has_date(FieldKind kind) { return kind != FieldKind::Time && kind != FieldKind::PeriodTime; }
bool has_time(FieldKind kind) {
  return kind != FieldKind::IntDate && kind != FieldKind::AnsiDate && kind != FieldKind::PeriodDate;
}

bool is_valid(const year_month_day& date) {
  return date.ok() && date.year() >= year{1} && date.year() <= year{9999};
}

Verdict read_micros(Encoder encoder, std::string_view text, int64_t& micros) {
  std::array<char, encoder_slack> bytes{};
  char* end = bytes.data();
  const auto verdict = text.empty() ? Verdict::Invalid : encoder(text, -1, end);
  micros = read_big_endian({bytes.data(), 8});
  return verdict == Verdict::AskServer ? Verdict::WouldCut : verdict;
}

// A moment with no more in it than `layout` holds, and no less.
Verdict parse_for(std::string_view text, const FieldLayout& layout, Moment& moment) {
  const auto verdict = parse_moment(text, has_date(layout.kind), moment);
  if (verdict != Verdict::Ok) return verdict;
  const bool fits =
      (has_time(layout.kind) ? has_scale(moment.micros, layout.scale) : moment.micros == 0) &&
      (layout.has_zone ? moment.has_zone : moment.zone_minutes == 0);
  return fits ? Verdict::Ok : Verdict::WouldCut;
}

void append_moment(Buffer& out, const Moment& moment, const FieldLayout& layout, int scale) {
  if (has_date(layout.kind)) append_date(out, moment);
  if (!has_time(layout.kind)) return;
  if (has_date(layout.kind)) out.append(' ');
  append_time(out, moment, scale);
  if (layout.has_zone) append_zone(out, moment);
}

uint32_t take(std::string_view& bytes, size_t count) {
  const auto value = read_unsigned(bytes.substr(0, count));
  bytes.remove_prefix(count);
  return static_cast<uint32_t>(value);
}

// The binary form of a date, or of one bound of a period.
bool take_binary(std::string_view& bytes, const FieldLayout& layout, Moment& moment) {
  if (!has_time(layout.kind)) {
    const int64_t number = int64_t{static_cast<int32_t>(take(bytes, 4))} + 19'000'000;
    if (number < 0 || number > 99'991'231) return false;
    const auto digits = static_cast<int>(number);
    moment.date = year{digits / 10000} / (digits / 100 % 100) / (digits % 100);
    return is_valid(moment.date);
  }
  const int64_t micros = take(bytes, 4);
  if (has_date(layout.kind)) {
    const year first{static_cast<int16_t>(take(bytes, 2))};
    const month second{take(bytes, 1)};
    moment.date = first / second / day{take(bytes, 1)};
  }
  const int64_t hour = take(bytes, 1);
  const int64_t minute = take(bytes, 1);
  moment.micros = (hour * 60 + minute) * micros_per_minute + micros;
  if (layout.has_zone) {
    const int zone_hour = static_cast<int>(take(bytes, 1)) - utc_zone_hour;
    const int zone_minute = static_cast<int>(take(bytes, 1));
    if (std::abs(zone_hour) > 15 || zone_minute > 59) return false;
    moment.zone_minutes = zone_hour * 60 + (zone_hour < 0 ? -zone_minute : zone_minute);
  }
  return is_valid(moment.date) && micros < micros_per_minute && minute < 60 &&
         moment.micros <= micros_per_day;
}

void append_binary(Buffer& out, const Moment& moment, const FieldLayout& layout) {
  const int first = static_cast<int>(moment.date.year());
  const auto second = static_cast<int>(static_cast<unsigned>(moment.date.month()));
  const auto third = static_cast<int>(static_cast<unsigned>(moment.date.day()));
  if (!has_time(layout.kind)) {
    append_integer(out, (first - 1900) * 10000 + second * 100 + third);
    return;
  }
  append_integer(out, moment.micros % micros_per_minute, 4);
  if (has_date(layout.kind)) append_integer(out, first | second << 16 | third << 24);
  append_integer(out, moment.hour() | moment.minute() << 8, 2);
  if (layout.has_zone) {
    append_integer(out, utc_zone_hour + moment.zone_minutes / 60, 1);
    append_integer(out, std::abs(moment.zone_minutes) % 60, 1);
  }
}

bool is_filler(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

// A range with no such order would be refused by the server, or become empty.
bool is_ordered(const std::array<Moment, 2>& bounds) {
  const auto instant = [](const Moment& moment) {
    return sys_days(moment.date) + microseconds(moment.micros) - minutes(moment.zone_minutes);
  };
  return instant(bounds[0]) < instant(bounds[1]);
}

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted =
      text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Verdict parse_moment(std::string_view text, bool has_date, Moment& moment) {
  const size_t zone = text.find_first_of("+-Z", text.find(':'));
  moment = {.has_zone = zone != std::string_view::npos};
  int64_t micros = 0;
  auto verdict =
      read_micros(has_date ? encode_timestamp : encode_time, trim(text.substr(0, zone)), micros);
  if (verdict == Verdict::Ok && moment.has_zone) {
    int64_t behind = 0;
    verdict = read_micros(encode_timestamptz, "2000-01-01 00:00" + std::string(text.substr(zone)),
                          behind);
    if (verdict != Verdict::Ok) return verdict;
    if (text.ends_with("BC") || text.ends_with("bc")) return Verdict::OutOfRange;
    // Local mean times are off by odd seconds, which no field holds. UTC shows the same instant.
    if (behind % micros_per_minute == 0) {
      moment.zone_minutes = static_cast<int>(-behind / micros_per_minute);
    } else if (has_date && is_digit(text[0])) {
      micros += behind;
    } else {
      return Verdict::WouldCut;
    }
  }
  if (verdict != Verdict::Ok) return verdict;
  moment.micros = micros;
  if (!has_date) return Verdict::Ok;
  if (std::abs(micros / micros_per_day) > 3'000'000) return Verdict::OutOfRange;
  const auto day = floor<days>(microseconds(micros));
  moment.date = epoch + day;
  moment.micros -= day.count() * micros_per_day;
  return is_valid(moment.date) ? Verdict::Ok : Verdict::OutOfRange;
}

void append_digits(Buffer& out, int64_t value, int width) {
  char* const to = out.room(width);
  for (int i = width - 1; i >= 0; --i, value /= 10) to[i] = static_cast<char>('0' + value % 10);
  out.grow(width);
}

void append_date(Buffer& out, const Moment& moment) {
  append_digits(out, static_cast<int>(moment.date.year()), 4);
  out.append('-');
  append_digits(out, static_cast<unsigned>(moment.date.month()), 2);
  out.append('-');
  append_digits(out, static_cast<unsigned>(moment.date.day()), 2);
}

bool has_scale(int64_t micros, int scale) { return micros % micros_per_digit.at(scale) == 0; }

void append_fraction(Buffer& out, int64_t micros, int scale) {
  if (scale < 0) {
    for (scale = 0; !has_scale(micros, scale);) ++scale;
  }
  if (scale > 0) out.append('.');
  append_digits(out, micros / micros_per_digit.at(scale), scale);
}

void append_time(Buffer& out, const Moment& moment, int scale) {
  append_digits(out, moment.hour(), 2);
  out.append(':');
  append_digits(out, moment.minute(), 2);
  out.append(':');
  append_digits(out, moment.second(), 2);
  append_fraction(out, moment.micros, scale);
}

void append_zone(Buffer& out, const Moment& moment) {
  out.append(moment.zone_minutes < 0 ? '-' : '+');
  append_digits(out, std::abs(moment.zone_minutes) / 60, 2);
  out.append(':');
  append_digits(out, std::abs(moment.zone_minutes) % 60, 2);
}

bool decode_intdate(std::string_view bytes, const FieldLayout& layout, Buffer& out) {
  if (is_filler(bytes)) return true;
  Moment moment;
  if (!take_binary(bytes, layout, moment)) return false;
  append_date(out, moment);
  return true;
}

Verdict encode_intdate(std::string_view text, const FieldLayout& layout, Buffer& out) {
  Moment moment;
  const auto verdict = parse_for(text, layout, moment);
  if (verdict == Verdict::Ok) append_binary(out, moment, layout);
  return verdict;
}

bool decode_moment(std::string_view bytes, const FieldLayout& layout, Buffer& out) {
  if (is_filler(bytes)) return true;
  Moment moment;
  if (parse_for(trim(bytes), layout, moment) != Verdict::Ok) return false;
  append_moment(out, moment, layout, -1);
  return true;
}

Verdict encode_moment(std::string_view text, const FieldLayout& layout, Buffer& out) {
  Moment moment;
  const auto verdict = parse_for(text, layout, moment);
  if (verdict == Verdict::Ok) append_moment(out, moment, layout, layout.scale);
  return verdict;
}

bool decode_period(std::string_view bytes, const FieldLayout& layout, Buffer& out) {
  if (is_filler(bytes)) return true;
  if (bytes.size() != layout.bytes) return false;
  const std::string_view quote = layout.kind == FieldKind::PeriodTimestamp ? "\"" : "";
  std::array<Moment, 2> bounds;
  for (size_t i = 0; i < 2; ++i) {
    if (!take_binary(bytes, layout, bounds[i])) return false;
    out.append("[,"[i]);
    out.append(quote);
    append_moment(out, bounds[i], layout, -1);
    out.append(quote);
  }
  out.append(')');
  return !has_date(layout.kind) || is_ordered(bounds);
}

Verdict encode_period(std::string_view text, const FieldLayout& layout, Buffer& out) {
  const size_t comma = text.find(',');
  if (comma == std::string_view::npos || !text.ends_with(')')) return Verdict::Invalid;
  // Teradata's ('begin', 'end') includes its beginning; PostgreSQL's (begin,end) does not.
  const bool is_teradatas = text[0] == '(' && (text[1] == '\'' || text[comma + 1] == ' ');
  if (text[0] != '[' && !is_teradatas) return Verdict::Invalid;
  const std::array texts{text.substr(1, comma - 1),
                         text.substr(comma + 1, text.size() - comma - 2)};
  std::array<Moment, 2> bounds;
  for (size_t i = 0; i < 2; ++i) {
    const auto verdict = parse_for(unquoted(texts[i]), layout, bounds[i]);
    if (verdict != Verdict::Ok) return verdict;
    // The hour carries the zone's sign.
    if (bounds[i].zone_minutes < 0 && bounds[i].zone_minutes > -60) return Verdict::WouldCut;
    append_binary(out, bounds[i], layout);
  }
  return !has_date(layout.kind) || is_ordered(bounds) ? Verdict::Ok : Verdict::Invalid;
}

}  // namespace convoy
