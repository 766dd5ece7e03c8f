#include "common/batch/typed_text.h"

#include <fmt/compile.h>

#include <cmath>
#include <set>

#include "common/batch/exact.h"
#include "common/calendar.h"
#include "common/text.h"

namespace convoy::typed {
namespace {

template <class Format, class... Arguments>
void print(Buffer& out, const Format& format, Arguments... arguments) {
  constexpr size_t longest = 64;
  char* const start = out.room(longest);
  out.grow(fmt::format_to(start, format, arguments...) - start);
}

using exact::magnitude;

template <class Float>
void append_float(Float value, Buffer& out) {
  // An integer column takes no exponent.
  if (std::is_same_v<Float, double> && std::abs(value) >= 1e16 && std::abs(value) < 0x1p63) {
    return print(out, FMT_COMPILE("{}"), static_cast<int64_t>(value));
  }
  if (std::isfinite(value)) return print(out, FMT_COMPILE("{}"), value);
  out.append(std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

void append_decimal(Decimal value, Buffer& out) {
  const int64_t unscaled = value.unscaled;
  if (unscaled < 0) out.append('-');
  print(out, FMT_COMPILE("{:0{}}"), magnitude(unscaled), value.scale + 1);
  if (value.scale == 0) return;
  char* const point = out.room(1) - value.scale;
  std::memmove(point + 1, point, value.scale);
  *point = '.';
  out.grow(1);
}

// Returns whether it is before year 1.
bool append_date(int64_t days_since_2000, Buffer& out) {
  const auto [year, month, day] = calendar::date_of(days_since_2000);
  print(out, FMT_COMPILE("{:04}-{:02}-{:02}"), year > 0 ? year : 1 - year, month, day);
  return year <= 0;
}

void append_clock(uint64_t microseconds, uint16_t nanoseconds, Buffer& out) {
  const uint64_t seconds = microseconds / 1'000'000;
  print(out, FMT_COMPILE("{:02}:{:02}:{:02}"), seconds / 3600, seconds / 60 % 60, seconds % 60);
  const uint64_t fraction = microseconds % 1'000'000 * 1000 + nanoseconds;
  if (fraction == 0) return;
  print(out, FMT_COMPILE(".{:09}"), fraction);
  out.truncate(out.view().find_last_not_of('0') + 1);
}

void append_span(Moment span, Buffer& out) {
  const bool is_negative = span.microseconds < 0;
  const bool borrows = is_negative && span.nanoseconds > 0;
  if (is_negative) out.append('-');
  append_clock(magnitude(span.microseconds) - (borrows ? 1 : 0),
               borrows ? static_cast<uint16_t>(1000 - span.nanoseconds) : span.nanoseconds, out);
}

// `epoch` is the day that the moment counts from, as a number of days since 2000.
void append_timestamp(Moment moment, int64_t epoch, std::string_view zone, Buffer& out) {
  const int64_t rest = moment.microseconds % microseconds_a_day;
  const bool is_bc =
      append_date(calendar::floor_divide(moment.microseconds, microseconds_a_day) + epoch, out);
  out.append(' ');
  append_clock(rest < 0 ? rest + microseconds_a_day : rest, moment.nanoseconds, out);
  out.append(zone);
  if (is_bc) out.append(" BC");
}

// Each part has its own sign, so that no IntervalStyle lets the first count for all.
void append_interval(Interval interval, Buffer& out) {
  const auto [months, days, time] =
      std::tuple(+interval.months, +interval.days, Moment(interval.time));
  if (months != 0 || days != 0) {
    print(out, FMT_COMPILE("{:+} mons {:+} days {}"), months, days,
          time.microseconds < 0 ? "" : "+");
  }
  append_span(time, out);
}

void append_uuid(std::string_view bytes, Buffer& out) {
  for (const size_t count : {4, 2, 2, 2, 6}) {
    out.append_hex(bytes.substr(0, count));
    bytes.remove_prefix(count);
    if (!bytes.empty()) out.append('-');
  }
}

bool is_nested(Tag tag) { return tag == Tag::List || tag == Tag::Object; }

void append_array(Value list, Buffer& out) {
  const size_t start = out.size();
  Buffer text;
  out.append('{');
  for (auto rest = list.data; !rest.empty(); out.append(rest.empty() ? "" : ",")) {
    const auto element = take(rest);
    if (is_nested(element.tag)) {
      out.truncate(start);
      return append_json(list, out);
    }
    if (element.tag == Tag::Null) {
      out.append("NULL");
      continue;
    }
    text.truncate(0);
    append_text(element, text);
    out.append('"');
    for (const char c : text.view()) {
      if (c == '"' || c == '\\') out.append('\\');
      out.append(c);
    }
    out.append('"');
  }
  out.append('}');
}

void append_object(std::string_view members, Buffer& out) {
  std::set<std::string, std::less<>> keys;
  Buffer key;
  out.append('{');
  for (; !members.empty(); out.append(members.empty() ? "" : ",")) {
    key.truncate(0);
    append_text(take(members), key);
    // jsonb would keep only the last.
    if (!keys.emplace(key.view()).second) {
      throw Unfit{"it has the key " + show_value(key.view()) + " twice"};
    }
    append_json_string(key.view(), out);
    out.append(':');
    append_json(take(members), out);
  }
  out.append('}');
}

}  // namespace

void append_text(Value value, Buffer& out) {
  switch (value.tag) {
    case Tag::Null: throw Unfit{"a key of it is NULL"};
    case Tag::Bool: return out.append(value.as<bool>() ? "true" : "false");
    case Tag::Integer: return print(out, FMT_COMPILE("{}"), value.as<int64_t>());
    case Tag::Real: return append_float(value.as<float>(), out);
    case Tag::Double: return append_float(value.as<double>(), out);
    case Tag::Decimal: return append_decimal(value.as<Decimal>(), out);
    case Tag::Date:
      return out.append(append_date(int64_t{value.as<int32_t>()} - days_to_2000, out) ? " BC" : "");
    case Tag::Time: return append_span(value.as<Moment>(), out);
    case Tag::Timestamp: return append_timestamp(value.as<Moment>(), -days_to_2000, "", out);
    case Tag::TimestampTz: return append_timestamp(value.as<Moment>(), -days_to_2000, "+00", out);
    case Tag::Interval: return append_interval(value.as<Interval>(), out);
    case Tag::Uuid: return append_uuid(value.data, out);
    case Tag::Text:
    case Tag::RawText:
    case Tag::Number:
    case Tag::Json: return out.append(value.data);
    case Tag::Bytes: out.append("\\x"); return out.append_hex(value.data);
    case Tag::List: return append_array(value, out);
    case Tag::Object: return append_object(value.data, out);
    case Tag::Unreadable: throw Unfit{std::string(value.data)};
  }
}

void append_text(Datum value, Buffer& out) {
  using Kind = Datum::Kind;
  const int64_t number = value.number();
  if (value.is_infinite()) return out.append(number < 0 ? "-infinity" : "infinity");
  switch (value.kind()) {
    case Kind::Null:
    case Kind::Refused: return;
    case Kind::Text:
    case Kind::LongExact: return out.append(value.text());
    case Kind::Boolean: return out.append(number != 0 ? "true" : "false");
    case Kind::Exact: return append_decimal({number, static_cast<uint8_t>(value.scale())}, out);
    case Kind::Real: return append_float(static_cast<float>(value.floating()), out);
    case Kind::Double: return append_float(value.floating(), out);
    case Kind::Date: return out.append(append_date(number, out) ? " BC" : "");
    case Kind::Time: return append_span({number, 0}, out);
    case Kind::Timestamp: return append_timestamp({number, 0}, 0, "", out);
    case Kind::TimestampTz: return append_timestamp({number, 0}, 0, "+00", out);
    case Kind::Uuid: return append_uuid(value.text(), out);
    case Kind::Bytes: return append_text({Tag::Bytes, value.text()}, out);
  }
}

void append_json_string(std::string_view text, Buffer& out) {
  const auto needs_escape = [](char c) {
    return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\';
  };
  out.append('"');
  while (true) {
    char* const start = out.room(text.size());
    size_t plain = 0;
    for (; plain < text.size() && !needs_escape(text[plain]); ++plain) start[plain] = text[plain];
    out.grow(plain);
    if (plain == text.size()) break;
    const size_t known = std::string_view("\"\\\b\f\n\r\t").find(text[plain]);
    known == std::string_view::npos
        ? print(out, FMT_COMPILE("\\u{:04x}"), static_cast<int>(text[plain]))
        : print(out, FMT_COMPILE("\\{}"), "\"\\bfnrt"[known]);
    text.remove_prefix(plain + 1);
  }
  out.append('"');
}

void append_json(Value value, Buffer& out) {
  const auto tag = value.tag;
  if (tag == Tag::Null) return out.append("null");
  if (tag == Tag::Text || tag == Tag::RawText) return append_json_string(value.data, out);
  if (tag == Tag::List) {
    out.append('[');
    for (auto rest = value.data; !rest.empty(); out.append(rest.empty() ? "" : ",")) {
      append_json(take(rest), out);
    }
    return out.append(']');
  }
  const bool is_bare = tag == Tag::Bool || tag == Tag::Integer || tag == Tag::Decimal ||
                       tag == Tag::Number || tag == Tag::Json || tag == Tag::Object ||
                       (tag == Tag::Real && std::isfinite(value.as<float>())) ||
                       (tag == Tag::Double && std::isfinite(value.as<double>()));
  if (is_bare) return append_text(value, out);
  // Of these texts only that of bytes has a character to escape, which is its first.
  out.append(tag == Tag::Bytes ? "\"\\" : "\"");
  append_text(value, out);
  out.append('"');
}

bool has_nanoseconds(Value value) {
  if (value.tag >= Tag::Time && value.tag <= Tag::TimestampTz) {
    return value.as<Moment>().nanoseconds != 0;
  }
  if (value.tag == Tag::Interval) return value.as<Interval>().time.nanoseconds != 0;
  for (auto rest = value.data; is_nested(value.tag) && !rest.empty();) {
    if (has_nanoseconds(take(rest))) return true;
  }
  return false;
}

}  // namespace convoy::typed
