#include "coordinator/sniff/evidence.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <bit>

#include "common/convert/encoder.h"
#include "common/convert/fast_path.h"
#include "common/convert/spelling.h"

namespace convoy::sniff {
namespace {

using enum Evidence::Sign;

size_t end_of_digits(std::string_view text, size_t from) {
  while (from < text.size() && is_digit(text[from])) ++from;
  return from;
}

// Where the whole part of a number such as -12 or 12.5 ends. 0 for any other text.
size_t find_point(std::string_view text) {
  const size_t start = text[0] == '-' ? 1 : 0;
  const size_t point = end_of_digits(text, start);
  const bool is_plain =
      point == text.size() || (text[point] == '.' && end_of_digits(text, point + 1) == text.size());
  return point > start && is_plain ? point : 0;
}

// The same for text that has slack, with no branch that depends on its digits.
[[gnu::always_inline]] inline size_t find_point_with_slack(std::string_view text) {
  constexpr size_t longest = 24;
  if (text.size() > longest) return find_point(text);
  uint32_t others = 0;
  for (size_t at = 0; at < longest; at += 8) {
    const uint64_t digits = fast_path::load_digits(text.data() + at);
    const uint64_t high_bits =
        (((digits & 0x7F7F7F7F7F7F7F7F) + 0x7676767676767676) | digits) & 0x8080808080808080;
    // The product gathers the high bit of each byte in the last one.
    others |= static_cast<uint32_t>(high_bits * 0x0002040810204081 >> 56) << at;
  }
  const uint32_t start = text[0] == '-' ? 1 : 0;
  const uint32_t end = uint32_t{1} << text.size();
  others &= (end - 1) & ~start;
  const auto point = static_cast<size_t>(std::countr_zero(others | end));
  const bool is_plain = others == 0 || ((others & (others - 1)) == 0 && text[point] == '.');
  return point > start && is_plain ? point : 0;
}

bool looks_iso(std::string_view text) {
  return text.size() >= 10 && text[4] == '-' && text[7] == '-' && is_digit(text[0]);
}

// A server keeps six digits of a second.
bool has_fine_fraction(std::string_view time) {
  const size_t point = time.find('.');
  return point != std::string_view::npos &&
         time.substr(0, end_of_digits(time, point + 1)).find_first_not_of('0', point + 7) !=
             std::string_view::npos;
}

// Telephone numbers and addresses of machines pass for numbers with thousands marks.
bool is_grouped_code(std::string_view text) {
  return (text.find(' ') != std::string_view::npos &&
          text.find_first_of(".,") == std::string_view::npos) ||
         (std::ranges::count(text, '.') == 3 && text.find(',') == std::string_view::npos);
}

bool encodes(TypeKind kind, std::string_view text) {
  std::array<char, 64 + encoder_slack> room;
  char* out = room.data();
  return text.size() <= 64 && encoder_for(kind, true)(text, -1, out) == Verdict::Ok;
}

}  // namespace

const std::string& today() {
  static const auto date = fmt::format("{:%F}", fmt::localtime(std::time(nullptr)));
  return date;
}

const Example& Evidence::example(Sign sign) const {
  return signs_.example([&](size_t kind) { return kind == static_cast<size_t>(sign); });
}

Evidence& Evidence::operator+=(const Evidence& later) {
  signs_ += later.signs_;
  stated_types.insert(later.stated_types.begin(), later.stated_types.end());
  marks_ += later.marks_;
  orders_ += later.orders_;
  short_orders_ += later.short_orders_;
  for (const auto& [unit, tally] : later.units_) units_[unit] += tally;
  return *this;
}

// A number with so many digits before its point may be a date or a time.
bool Evidence::add_count(std::string_view text, size_t digits, const Place& place) {
  const auto sign = digits == 9 || digits == 10    ? EpochSeconds
                    : digits == 12 || digits == 13 ? EpochMilliseconds
                    : digits == 14                 ? CompactTime
                                                   : End;
  if (sign != End) note(sign, text, place);
  return sign != End;
}

// For a type that is yet to be chosen. `plain` has only digits, and perhaps a minus.
void Evidence::add_digits(std::string_view plain, std::string_view text, const Place& place) {
  if (plain.size() < 5) return;
  if (plain.size() == 5 ? plain[0] == '-' || plain <= "32767"
                        : plain.size() == 6 && plain[0] == '-' && plain <= "-32768") {
    return;
  }
  note(OverSmallint, text, place);
  if (plain.size() < 10 || (plain.size() < 12 && encodes(TypeKind::Int4, plain))) return;
  note(OverInteger, text, place);
  if (plain.size() > 18 && !encodes(TypeKind::Int8, plain)) note(Fraction, text, place);
}

// `text` has digits up to `point`, perhaps after a minus, and then at most a point and digits.
[[gnu::always_inline]] inline void Evidence::add_plain_number(std::string_view text, size_t point,
                                                              const Place& place, Written written) {
  const size_t start = text[0] == '-' ? 1 : 0;
  const size_t digits = point - start;
  const bool is_whole = point == text.size();
  const bool may_vote = written != Written::AsCell;
  if (may_vote && !is_whole) {
    const bool is_open =
        text.size() == point + 4 && digits <= 3 && text[start] != '0' && written == Written::AsText;
    marks_.add(is_open ? by_point | by_comma : by_point, is_open ? by_comma : 0, text, place);
  } else if (may_vote && start == 0 && text[0] != '0') {
    note(digits <= 3 ? Hundreds : Thousands, text, place);
  }
  if (interest_ != Interest::Type) return;
  note(PlainNumber, text, place);
  if (point == 5 && text >= "35000" && text < "55000") note(Serial, text, place);
  if (digits >= 9) add_count(text, digits, place);
  is_whole ? add_digits(text, text, place) : note(Fraction, text, place);
  if ((digits > 1 && text[start] == '0') || text.size() > 1000 || text.back() == '.') {
    note(Code, text, place);
  }
}

bool Evidence::add_number(std::string_view text, const Place& place, Written written) {
  if (const size_t point = find_point(text); point > 0) {
    add_plain_number(text, point, place, written);
    return true;
  }
  if (is_one_of(text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0),
                {"NaN", "Inf", "Infinity"})) {
    note(Fraction, text, place);
    return true;
  }
  if (add_fancy_number(text, text, place, written)) return true;
  std::string number;
  const auto unit = take_unit(text, number);
  if (unit.empty() || !add_fancy_number(number, text, place, written)) return false;
  auto found = units_.find(unit);
  if (found == units_.end()) found = units_.try_emplace(std::string(unit)).first;
  found->second.add(0, text, place);
  return true;
}

// `number` is `text` without its unit.
bool Evidence::add_fancy_number(std::string_view number, std::string_view text, const Place& place,
                                Written written) {
  const bool has_point = respell_number(number, Spelling::DecimalPoint, first_);
  const bool has_comma = respell_number(number, Spelling::DecimalComma, second_);
  if (!has_point && !has_comma) return false;
  const std::string_view plain = has_point ? first_ : second_;
  const size_t exponent = plain.find_first_of("eE");
  const size_t point = plain.find('.');
  if (!has_point || !has_comma) {
    marks_.add(has_point ? by_point : by_comma, 0, text, place);
    if (point == std::string_view::npos) note(Millions, text, place);
  } else if (first_ != second_ && exponent != std::string_view::npos) {
    marks_.add(point != std::string_view::npos ? by_point : by_comma, 0, text, place);
  } else if (first_ != second_) {
    marks_.add(by_point | by_comma, by_comma, text, place);
    if (point == std::string_view::npos) note(OpenComma, text, place);
  }
  if (!has_point || first_ != text) note(FancyNumber, text, place);
  if (!has_point && point != std::string_view::npos && number.size() == text.size()) {
    if (point + 2 == plain.size()) note(CommaAndDigit, text, place);
    if (point + 2 < plain.size() && plain.ends_with('0')) note(CommaAndZero, text, place);
    if (parse_integer(plain.substr(0, point)) < parse_integer(plain.substr(point + 1))) {
      note(CommaRising, text, place);
    }
  }
  if (interest_ != Interest::Type) return true;

  const size_t start = plain[0] == '-' ? 1 : 0;
  if (!number.starts_with('(') && !number.ends_with('-')) note(PlainNumber, text, place);
  if (exponent != std::string_view::npos || point != std::string_view::npos) {
    note(Fraction, text, place);
  } else {
    add_digits(plain, text, place);
  }
  if (exponent != std::string_view::npos) {
    const bool is_sure =
        written != Written::AsText || plain.find_first_of(".+-", 1) != std::string_view::npos;
    note(is_sure ? SureExponent : BareExponent, text, place);
  }
  if ((text[0] == '+' && point == std::string_view::npos) || is_grouped_code(number) ||
      plain.size() > 1000 || (plain[start] == '0' && end_of_digits(plain, start) > start + 1) ||
      (exponent != std::string_view::npos && plain.size() - exponent > 5)) {
    note(Code, text, place);
  }
  return true;
}

// For a type that is yet to be chosen, the date must exist and the type must hold its time.
bool Evidence::add_moment(std::string_view iso, const Place& place) {
  if (interest_ != Interest::Type) return true;
  if (iso.size() == 10) return encodes(TypeKind::Date, iso);
  if (!encodes(TypeKind::TimestampTz, iso) || has_fine_fraction(iso)) return false;
  note(TimeOfDay, iso, place);
  if (iso.find_first_of("+-ZzUuGg", 10) != std::string_view::npos) note(Zone, iso, place);
  return true;
}

bool Evidence::add_date(std::string_view text, const Place& place) {
  if (looks_iso(text) && (text.size() <= 19 || find_signed_zone(text) == std::string_view::npos)) {
    return add_moment(text, place);
  }
  const bool chooses_type = interest_ == Interest::Type;
  if (chooses_type && end_of_digits(text, 0) > 4) return false;
  if (!chooses_type && encodes(TypeKind::TimestampTz, text)) return true;
  const bool is_day_first = respell_date(text, Spelling::DayFirst, first_);
  const bool is_month_first = respell_date(text, Spelling::MonthFirst, second_);
  if (is_day_first || is_month_first) {
    if (!add_moment(is_day_first ? first_ : second_, place)) return false;
    note(FancyDate, text, place);
    const bool differs = is_day_first && is_month_first && first_ != second_;
    if (differs || is_day_first != is_month_first) {
      orders_.add((is_day_first ? day_first : 0) | (is_month_first ? month_first : 0),
                  differs ? month_first : 0, text, place);
    }
    return true;
  }
  // 1.2.10 is more likely a version.
  if (chooses_type && text.size() < 8 && text.find('.') != std::string_view::npos) return false;
  if (add_short_date(text, place)) return true;
  if (chooses_type) return false;
  if (respell_date(text, Spelling::Serial, first_)) {
    note(Serial, text, place);
    return true;
  }
  return respell_date(text, Spelling::EpochMilliseconds, first_) &&
         add_count(text, end_of_digits(text, 0), place);
}

bool Evidence::add_short_date(std::string_view text, const Place& place) {
  Readings fitting = 0;
  Readings differing = 0;
  for (const auto& [order, spelling, future] :
       {std::tuple{day_first, Spelling::ShortDayFirst, FutureDayFirst},
        {month_first, Spelling::ShortMonthFirst, FutureMonthFirst},
        {year_first, Spelling::ShortYearFirst, FutureYearFirst}}) {
    auto& iso = fitting == 0 ? first_ : second_;
    if (!respell_date(text, spelling, iso) || (fitting == 0 && !add_moment(iso, place))) continue;
    differing |= iso != first_ ? order : 0;
    fitting |= order;
    if (std::string_view(iso).substr(0, 10) > today()) note(future, text, place);
  }
  if (fitting == 0) return false;
  if (std::ranges::any_of(text.substr(0, 6), is_letter)) note(NamedMonth, text, place);
  short_orders_.add(fitting, differing, text, place);
  return true;
}

// Each kind is tried only for as long as all values have been of it.
void Evidence::add_any(std::string_view text, const Place& place, Written written) {
  const auto try_kind = [&](Sign kind, const auto& holds) {
    if ((*this)[kind] + 1 != (*this)[Value]) return;
    if (holds()) {
      note(kind, text, place);
    } else if ((*this)[kind] > 0 && (kind == Number || kind == Date)) {
      note(Misfit, text, place);
    }
  };
  try_kind(Number, [&] { return add_number(text, place, written); });
  try_kind(Date, [&] { return add_date(text, place); });
  try_kind(Boolean, [&] { return is_one_of(text, {"true", "false"}); });
  try_kind(Letter, [&] { return text == "t" || text == "f"; });
  if (text == "t") note(LetterT, text, place);
  try_kind(Time, [&] {
    return text.size() >= 8 && text[2] == ':' && text[5] == ':' && !has_fine_fraction(text) &&
           text.find_first_not_of("0123456789:.") == std::string_view::npos &&
           encodes(TypeKind::Time, text);
  });
  try_kind(Uuid,
           [&] { return text.size() == 36 && text[8] == '-' && encodes(TypeKind::Uuid, text); });
}

// False, with nothing noted, unless the value is one of those that fill most files.
[[gnu::always_inline]] inline bool Evidence::add_usual(std::string_view text, const Place& place) {
  const int64_t values = (*this)[Value];
  const bool chooses_type = interest_ == Interest::Type && values > 0;
  const auto is_left = [&](Sign kind) { return chooses_type && (*this)[kind] == values; };
  // A number may still be a date, as 20270102 is, and then both kinds must be tried.
  if (interest_ == Interest::Numbers || (is_left(Number) && !is_left(Date))) {
    const size_t point = find_point_with_slack(text);
    if (point == 0) return false;
    note(Value, text, place);
    add_plain_number(text, point, place, Written::AsText);
    note(Number, text, place);
    return true;
  }
  if (interest_ == Interest::Dates || (is_left(Date) && !is_left(Number))) {
    if (int64_t days = 0; interest_ == Interest::Type
                              ? !fast_path::read_date(text, days)
                              : text.size() != 10 || !looks_iso(text) || is_blank(text[9])) {
      return false;
    }
    note(Value, text, place);
    note(Date, text, place);
    return true;
  }
  if (!chooses_type || is_blank(text[0]) || text == "t" ||
      std::ranges::any_of(std::array{Number, Date, Boolean, Letter, Time, Uuid}, is_left)) {
    return false;
  }
  note(Value, text, place);
  return true;
}

void Evidence::add_with_slack(std::string_view text, const Place& place) {
  if (!text.empty() && !add_usual(text, place)) add(text, place);
}

void Evidence::add(std::string_view text, const Place& place, Written written) {
  text = trim(text);
  if (text.empty()) return;
  note(Value, text, place);
  switch (interest_) {
    case Interest::None: break;
    case Interest::Numbers:
      note(add_number(text, place, written) ? Number : Misfit, text, place);
      break;
    case Interest::Dates: note(add_date(text, place) ? Date : Misfit, text, place); break;
    case Interest::Arrays:
      if (text.starts_with('[') && text.ends_with(']')) note(JsonArray, text, place);
      break;
    case Interest::Type: add_any(text, place, written); break;
  }
}

}  // namespace convoy::sniff
