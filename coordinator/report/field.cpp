#include "coordinator/report/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "coordinator/sql/emit/display.h"

namespace convoy::report {
namespace {

using Kind = Type::Kind;

// 0.50 becomes .50, and 2 becomes 2. with its point.
std::string_view decimal_text(std::string_view value, std::string& scratch) {
  if (value.starts_with("0.")) return value.substr(1);
  if (value.starts_with("-0.")) return scratch.assign("-").append(value.substr(2));
  if (value.find_first_of(".NI") != std::string_view::npos) return value;
  return scratch.assign(value).append(".");
}

std::string_view without_final_zeros(std::string_view value) {
  if (value.find('.') == std::string_view::npos) return value;
  value = value.substr(0, value.find_last_not_of('0') + 1);
  return value.ends_with('.') ? value.substr(0, value.size() - 1) : value;
}

// 150 becomes 1.50000000000000E 002.
std::string_view float_text(std::string_view value, std::string& scratch) {
  double number = 0;
  if (std::from_chars(value.begin(), value.end(), number).ec != std::errc() ||
      !std::isfinite(number)) {
    return value;
  }
  scratch.clear();
  fmt::format_to(std::back_inserter(scratch), "{:.14E}", number);
  const size_t sign = scratch.find('E') + 1;
  if (scratch[sign] == '+') scratch[sign] = ' ';
  if (scratch.size() - sign == 3) scratch.insert(sign + 1, "0");
  return scratch;
}

}  // namespace

std::vector<std::string> split_at(std::string_view text, std::string_view mark) {
  std::vector<std::string> parts;
  for (size_t at = 0; (at = text.find(mark)) != std::string_view::npos;
       text.remove_prefix(at + mark.size())) {
    parts.emplace_back(text.substr(0, at));
  }
  parts.emplace_back(text);
  return parts;
}

Field::Field(const sql::Column& column, const std::string& column_sql, bool is_plain,
             bool rounds_to_even) {
  const auto& type = column.type;
  is_right_aligned = type.is_number() || type.is_temporal() || type.is(Kind::Interval);
  if (is_plain) {
    title = {column.name};
    return;
  }
  if (const auto& text = column.title ? *column.title : column.name; !text.empty())
    title = split_at(text, "//");
  sql = sql::display_sql(column_sql, type, rounds_to_even);
  value_width = column.width > 0 && sql.empty() ? column.width : sql::display_width(type);
  has_set_width = value_width > 0;
  if (sql.empty() && type.is(Kind::Float)) rewrite = Rewrite::Float;
  if (sql.empty() && type.is(Kind::Decimal)) {
    rewrite = type.has_fixed_point() ? Rewrite::Decimal : Rewrite::Number;
  }
}

std::string_view Field::text(std::string_view value, std::string& scratch) const {
  switch (rewrite) {
    case Rewrite::Decimal: return decimal_text(value, scratch);
    case Rewrite::Number: return without_final_zeros(value);
    case Rewrite::Float: return float_text(value, scratch);
    default: return value;
  }
}

void Field::widen(std::string_view value, std::string& scratch) {
  if (value.size() < value_width || rewrite == Rewrite::Float) return;
  value_width = std::max(value_width, count_characters(text(value, scratch)));
}

}  // namespace convoy::report
