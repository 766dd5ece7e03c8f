#include "common/formats/fields/vardate.h"

#include <fmt/core.h>

#include <array>

namespace convoy {
namespace {

using namespace std::chrono;
using Part = DateFormat::Part;

}  // namespace

std::optional<Cause> Vardate::parse(std::string_view text, Moment& moment) {
  if (!in_.rewrite(text, plain_)) {
    return refusal(
        *field_, "22007",
        fmt::format("{} does not match FORMATIN '{}'", show_value(text), field_->format_in));
  }
  // Unlike the server, VARDATE reads the years 00 to 68 as 20YY.
  if (in_.has(Part::ShortYear) && plain_.compare(0, 4, "1969") < 0) plain_.replace(0, 2, "20");
  // Its days were counted in 1900, which had no leap day.
  const bool is_late = in_.has(Part::ShortYear) && in_.has(Part::DayOfYear) &&
                       plain_.starts_with("2000") && plain_.compare(5, 2, "03") >= 0;
  const bool is_last =
      is_late && plain_.starts_with("2000-12-32") && text.find("366") != std::string_view::npos;
  if (is_last) plain_[9] = '1';
  if (parse_moment(plain_, in_.has_date(), moment) != Verdict::Ok) {
    return refusal(*field_, "22008", show_value(text) + " is not a date or time that exists");
  }
  if (is_late && !is_last) moment.date = sys_days(moment.date) - days(1);
  return std::nullopt;
}

void Vardate::render(const Moment& moment, Buffer& out) const {
  const sys_days day = moment.date;
  const auto month = static_cast<unsigned>(moment.date.month());
  const auto weekday_name = weekday_names.at(weekday(day).iso_encoding() - 1);
  for (const auto& [part, literal, digits] : out_.elements()) {
    if (literal != 0 && (part == Part::Literal || digits > 0)) out.append(literal);
    switch (part) {
      case Part::Literal: break;
      case Part::Year: append_digits(out, static_cast<int>(moment.date.year()), 4); break;
      case Part::ShortYear: append_digits(out, static_cast<int>(moment.date.year()), 2); break;
      case Part::Month: append_digits(out, month, 2); break;
      case Part::MonthAbbreviation: out.append(month_names.at(month - 1).substr(0, 3)); break;
      case Part::MonthName: out.append(month_names.at(month - 1)); break;
      case Part::Day: append_digits(out, static_cast<unsigned>(moment.date.day()), 2); break;
      case Part::DayOfYear:
        append_digits(out, (day - sys_days(moment.date.year() / 1 / 1)).count() + 1, 3);
        break;
      case Part::WeekdayAbbreviation: out.append(weekday_name.substr(0, 3)); break;
      case Part::WeekdayName: out.append(weekday_name); break;
      case Part::Hour:
        append_digits(out, out_.has(Part::Meridiem) ? (moment.hour() + 11) % 12 + 1 : moment.hour(),
                      2);
        break;
      case Part::Minute: append_digits(out, moment.minute(), 2); break;
      case Part::Second: append_digits(out, moment.second(), 2); break;
      case Part::Fraction:
        out.append(fmt::format("{:06}000", moment.micros % 1'000'000).substr(0, digits));
        break;
      case Part::Meridiem: out.append(moment.hour() % 24 < 12 ? "AM" : "PM"); break;
      case Part::Zone:
        if (moment.has_zone) append_zone(out, moment);
        break;
    }
  }
}

std::optional<Cause> Vardate::read(std::string_view text, Buffer& out) {
  Moment moment;
  if (auto cause = parse(text, moment)) return cause;
  const auto kind = field_->type.kind;
  if (kind == TypeKind::Text) {
    render(moment, out);
    return std::nullopt;
  }
  if (out_.has_date()) append_date(out, moment);
  if (kind == TypeKind::Date) return std::nullopt;
  if (out_.has_date()) out.append(' ');
  append_time(out, moment, -1);
  if (moment.has_zone) append_zone(out, moment);
  return std::nullopt;
}

std::optional<Cause> Vardate::write(std::string_view text, Buffer& out) {
  if (field_->type.kind == TypeKind::Text && out_.rewrite(text, plain_)) {
    out.append(text);
    return std::nullopt;
  }
  Moment moment;
  // Eight digits pass for ISO too, whatever their order.
  if (text.find_first_of("-:") == std::string_view::npos ||
      parse_moment(text, out_.has_date(), moment) != Verdict::Ok) {
    if (auto cause = parse(text, moment)) return cause;
  }
  render(moment, out);
  return std::nullopt;
}

}  // namespace convoy
