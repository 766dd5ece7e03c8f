#include "coordinator/survey/evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/spelling.h"
#include "worker/convert/encoder.h"

namespace convoy::survey {
namespace {

using enum Evidence::Sign;

size_t end_of_digits(std::string_view text, size_t from) {
  while (from < text.size() && is_digit(text[from])) ++from;
  return from;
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

bool has_unit(std::string_view text) {
  return std::ranges::any_of(text, is_digit) &&
         std::ranges::any_of(std::array{"$", "€", "£", "%"}, [&](const char* unit) {
           return text.starts_with(unit) || text.ends_with(unit);
         });
}

// Telephone numbers and addresses of machines pass for numbers with thousands marks.
bool is_grouped_code(std::string_view text) {
  return (text.find(' ') != std::string_view::npos &&
          text.find_first_of(".,") == std::string_view::npos) ||
         (std::ranges::count(text, '.') == 3 && text.find(',') == std::string_view::npos);
}

}  // namespace

void Evidence::keep(Sign sign, std::string_view text, const Place& place) {
  examples_.push_back(
      {sign, {fmt::format("{}:{}", printable(place.path), place.line), show_value(text)}});
}

const Evidence::Example& Evidence::example(Sign sign) const {
  return std::ranges::find(examples_, sign, &std::pair<Sign, Example>::first)->second;
}

Evidence& Evidence::operator+=(const Evidence& later) {
  for (const auto& entry : later.examples_) {
    if ((*this)[entry.first] == 0) examples_.push_back(entry);
  }
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += later.counts_[i];
  files_disagree_ |= later.files_disagree_;
  return *this;
}

void Evidence::add_file(const Evidence& later) {
  for (const auto& [one, other] :
       {std::pair{PointOnly, CommaOnly}, {DayFirstOnly, MonthFirstOnly}}) {
    const int64_t ours = (*this)[one] - (*this)[other];
    const int64_t theirs = later[one] - later[other];
    files_disagree_ |= ours != 0 && theirs != 0 && (ours > 0) != (theirs > 0);
  }
  *this += later;
}

bool Evidence::encodes(TypeKind kind, std::string_view text) {
  std::array<char, 64 + encoder_slack> room;
  char* out = room.data();
  return text.size() <= 64 && encoder_for(kind, true)(text, -1, out) == Verdict::Ok;
}

// Most numbers, quickly.
bool Evidence::add_plain_number(std::string_view text, const Place& place, bool is_json) {
  const size_t start = text[0] == '-' ? 1 : 0;
  const size_t point = end_of_digits(text, start);
  const size_t digits = point - start;
  const bool is_whole = point == text.size();
  if (digits == 0 ||
      (!is_whole && (text[point] != '.' || end_of_digits(text, point + 1) != text.size()))) {
    return false;
  }
  if (!is_whole) {
    const bool is_open = text.size() == point + 4 && digits <= 3 && text[start] != '0' && !is_json;
    note(is_open ? OpenPoint : PointOnly, text, place);
  }
  if (interest_ != Interest::Type) return true;
  note(PlainNumber, text, place);
  if (point == 5 && text >= "35000" && text < "55000") note(Serial, text, place);
  if (!is_whole || (digits > 18 && !encodes(TypeKind::Int8, text))) note(Fraction, text, place);
  if ((digits > 1 && text[start] == '0') || text.size() > 1000 || text.back() == '.') {
    note(Code, text, place);
  }
  return true;
}

bool Evidence::add_number(std::string_view text, const Place& place, bool is_json) {
  if (add_plain_number(text, place, is_json)) return true;
  if (is_one_of(text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0),
                {"NaN", "Inf", "Infinity"})) {
    note(Fraction, text, place);
    return true;
  }
  const bool has_point = respell_number(text, Spelling::DecimalPoint, first_);
  const bool has_comma = respell_number(text, Spelling::DecimalComma, second_);
  if (!has_point && !has_comma) return false;
  if (!has_point || !has_comma) {
    note(has_point ? PointOnly : CommaOnly, text, place);
  } else if (first_ != second_) {
    const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
    const bool is_dotted = text.find('.') != std::string_view::npos;
    note(has_exponent ? (is_dotted ? PointOnly : CommaOnly)
         : is_dotted  ? OpenPoint
                      : OpenComma,
         text, place);
  }
  if (!has_point || first_ != text) note(FancyNumber, text, place);
  if (interest_ != Interest::Type) return true;

  const std::string_view plain = has_point ? first_ : second_;
  const size_t start = plain[0] == '-' ? 1 : 0;
  const size_t exponent = plain.find_first_of("eE");
  if (!text.starts_with('(') && !text.ends_with('-')) note(PlainNumber, text, place);
  if (exponent != std::string_view::npos || plain.find('.') != std::string_view::npos ||
      !encodes(TypeKind::Int8, plain)) {
    note(Fraction, text, place);
  }
  if (exponent != std::string_view::npos) {
    const bool is_sure = is_json || plain.find_first_of(".+-", 1) != std::string_view::npos;
    note(is_sure ? SureExponent : BareExponent, text, place);
  }
  if (text[0] == '+' || is_grouped_code(text) || plain.size() > 1000 ||
      (plain[start] == '0' && end_of_digits(plain, start) > start + 1) ||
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
  if (looks_iso(text)) return add_moment(text, place);
  const bool chooses_type = interest_ == Interest::Type;
  if (chooses_type && end_of_digits(text, 0) > 4) return false;
  if (!chooses_type && encodes(TypeKind::TimestampTz, text)) return true;
  const bool day_first = respell_date(text, Spelling::DayFirst, first_);
  const bool month_first = respell_date(text, Spelling::MonthFirst, second_);
  if (day_first || month_first) {
    if (!add_moment(day_first ? first_ : second_, place)) return false;
    note(FancyDate, text, place);
    if (!day_first || !month_first) {
      note(day_first ? DayFirstOnly : MonthFirstOnly, text, place);
    } else if (first_ != second_) {
      note(OpenOrder, text, place);
    }
    return true;
  }
  // 1.2.10 is more likely a version.
  if (chooses_type && text.size() < 8 && text.find('.') != std::string_view::npos) return false;
  for (const auto spelling :
       {Spelling::ShortDayFirst, Spelling::ShortMonthFirst, Spelling::ShortYearFirst}) {
    if (!respell_date(text, spelling, first_) || !add_moment(first_, place)) continue;
    note(ShortYear, text, place);
    return true;
  }
  if (chooses_type || !respell_date(text, Spelling::Serial, first_)) return false;
  note(Serial, text, place);
  return true;
}

// Each kind is tried only for as long as all values have been of it.
void Evidence::add_any(std::string_view text, const Place& place, bool is_json_number) {
  const auto try_kind = [&](Sign kind, const auto& holds) {
    if ((*this)[kind] + 1 != (*this)[Value]) return;
    if (holds()) {
      note(kind, text, place);
    } else if (((*this)[kind] > 0 && (kind == Number || kind == Date)) ||
               (kind == Number && has_unit(text))) {
      note(Misfit, text, place);
    }
  };
  try_kind(Number, [&] { return add_number(text, place, is_json_number); });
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

void Evidence::add(std::string_view text, const Place& place, bool is_json_number) {
  text = trim(text);
  if (text.empty()) return;
  note(Value, text, place);
  switch (interest_) {
    case Interest::None: break;
    case Interest::Numbers:
      note(add_number(text, place, is_json_number) ? Number : Misfit, text, place);
      break;
    case Interest::Dates: note(add_date(text, place) ? Date : Misfit, text, place); break;
    case Interest::Type: add_any(text, place, is_json_number); break;
  }
}

}  // namespace convoy::survey
