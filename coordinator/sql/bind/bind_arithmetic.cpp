// Arithmetic on numbers, dates and intervals, and joining text.
#include <fmt/core.h>

#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

constexpr int32_t most_digits = 38;

bool has_whole_days(const Type& interval) {
  return interval.name.ends_with("year") || interval.name.ends_with("month") ||
         interval.name.ends_with("day");
}

Type decimal_result(const Type& left, char sign, const Type& right) {
  if (!left.has_fixed_point() || !right.has_fixed_point()) return Type::decimal();
  const int32_t scale = sign == '*' ? left.scale + right.scale : std::max(left.scale, right.scale);
  const int32_t digits =
      sign == '*' ? left.length + right.length
      : sign == '+' || sign == '-'
          ? std::max(left.length - left.scale, right.length - right.scale) + 1 + scale
          : most_digits;
  return scale > most_digits ? Type::decimal()
                             : Type::decimal(std::min(digits, most_digits), scale);
}

}  // namespace

Bound Binder::arithmetic(const Expression& written) {
  auto operands = values(written.operands);
  if (operands.size() == 2) {
    return calculate(std::move(operands[0]), written.text, std::move(operands[1]), written.at);
  }
  auto number = as_number(std::move(operands[0]));
  if (number.type.is(Kind::Integer) && number.type.bytes == 2) {
    number = convert(std::move(number), Type::integer());
  }
  auto type = number.type.plain();
  return with_operation(
      is_one_of(written.text, {"+", "-"}) ? Operation::Calculate : Operation::Null,
      pattern(fmt::format("({} $1)", written.text), std::move(type), list_of(std::move(number))),
      written.text);
}

Bound Binder::calculate_numbers(Bound left, const std::string& sign, Bound right) {
  auto text = fmt::format("($1 {} $2)", sign);
  const auto result = [&](const Type& type) {
    return with_operation(Operation::Calculate,
                          pattern(text, type, list_of(std::move(left), std::move(right))), sign);
  };
  if (sign == "^" || left.type.is(Kind::Float) || right.type.is(Kind::Float)) {
    // PostgreSQL has no remainder of floats.
    const auto type = sign == "%" ? Type::decimal() : Type::floating();
    left = convert(std::move(left), type);
    right = convert(std::move(right), type);
    return convert(result(type), Type::floating());
  }
  if (left.type.is(Kind::Integer) && right.type.is(Kind::Integer)) {
    auto type = Type::integer(std::max({left.type.length, right.type.length, 10}));
    type.bytes = std::max({left.type.bytes, right.type.bytes, 4});
    if (left.type.bytes == 2 && right.type.bytes == 2) left = convert(std::move(left), type);
    return result(type);
  }
  const auto type = decimal_result(left.type, sign[0], right.type);
  if (sign != "/" || type.scale < 0) return result(type);
  // The server's quotient has at least the decimals of its dividend. With so many, only a true half
  // looks like one.
  text = fmt::format("(round($1, {}) / $2)", type.scale + right.type.length + left.type.scale + 2);
  return convert(with_operation(Operation::Divide, result(Type::decimal()), sign), type);
}

Bound Binder::calculate(Bound left, const std::string& sign, Bound right, size_t at) {
  const bool adds = sign == "+" || sign == "-";
  if (sign == "+" && !left.type.is_temporal() &&
      (right.type.is_temporal() || (left.type.is(Kind::Interval) && right.type.is_text()))) {
    std::swap(left, right);
  }
  const auto is_converted = [&](const Bound& value) {
    return value.type.is_text() && (is_teradata() || value.has_fields);
  };
  if (adds && is_converted(left) && right.type.is(Kind::Interval)) {
    left = has_whole_days(right.type) ? as_moment(std::move(left))
                                      : convert(std::move(left), {Kind::Timestamp});
  } else if (sign == "-" && is_converted(left) && right.type.is_temporal()) {
    left = convert(std::move(left), right.type.unbounded());
  } else if (sign == "-" && is_converted(right) && left.type.is_temporal() &&
             (!left.type.is(Kind::Date) ||
              (right.is_constant() && !parse_integer(trim(right.text))))) {
    right = convert(std::move(right), left.type.unbounded());
  }
  if (is_converted(left) && (is_teradata() || !right.type.is(Kind::Other))) {
    left = as_number(std::move(left));
  }
  if (is_converted(right) && (is_teradata() || !left.type.is(Kind::Other))) {
    right = as_number(std::move(right));
  }
  const auto text = fmt::format("($1 {} $2)", sign);
  if (adds && left.type.is(Kind::Date) && (right.type.is_number() || right.type.is(Kind::Null))) {
    // PostgreSQL adds only an integer to a date, and no bigint or numeric.
    auto operands = list_of(std::move(left), convert(std::move(right), Type::integer()));
    return with_operation(Operation::AddDays, pattern(text, {Kind::Date}, std::move(operands)),
                          sign);
  }
  if (sign == "-" && left.type.is(Kind::Date) && right.type.is(Kind::Date)) {
    return with_operation(
        Operation::SubtractDates,
        pattern(text, Type::integer(), list_of(std::move(left), std::move(right))));
  }
  if (!is_teradata()) {
    return with_operation(Operation::Calculate,
                          opaque(text, list_of(std::move(left), std::move(right)), at), sign);
  }
  if (adds && left.type.is_temporal() && right.type.is(Kind::Interval)) {
    auto type = left.type.plain();
    const bool stays_date = type.is(Kind::Date) && has_whole_days(right.type);
    if (type.is(Kind::Date) || right.type.name.find("second") != std::string::npos) {
      type.scale = Type::any;
    }
    if (type.is(Kind::Date)) type.kind = Kind::Timestamp;
    auto sum = with_operation(
        Operation::AddSeconds,
        pattern(text, std::move(type), list_of(std::move(left), std::move(right))), sign);
    return stays_date ? convert(std::move(sum), {Kind::Date}) : std::move(sum);
  }
  if (sign == "*" && right.type.is(Kind::Interval)) std::swap(left, right);
  // The result has the interval's own fields, so half of three days is one day.
  if (left.type.is(Kind::Interval) &&
      (adds ? left.type.name == right.type.name : right.type.is_number())) {
    auto type = left.type.plain();
    const auto fields = fmt::format("CAST({} AS {})", text, type.name);
    return pattern(fields, std::move(type), list_of(std::move(left), std::move(right)));
  }
  const auto is_countable = [](const Type& type) {
    return type.is_number() || type.is(Kind::Date) || type.is(Kind::Null) || type.is(Kind::Time);
  };
  if (!is_countable(left.type) || !is_countable(right.type) ||
      (left.type.is(Kind::Time) && right.type.is(Kind::Time))) {
    return opaque(text, list_of(std::move(left), std::move(right)), at);
  }
  return calculate_numbers(as_number(std::move(left)), sign, as_number(std::move(right)));
}

Bound Binder::concatenate(Bounds operands, size_t at) {
  const auto is_other = [](const Bound& each) {
    return each.type.is(Kind::Other) &&
           (each.type.name.ends_with("[]") ||
            is_one_of(each.type.name, {"bytea", "jsonb", "tsvector", "hstore"}));
  };
  if (std::ranges::any_of(operands, is_other)) {
    auto text = joined(Bounds(operands.size()), " || ", "(", ")").text;
    return opaque(text, std::move(operands), at);
  }
  auto type = text_type_of(operands);
  for (auto& each : operands) each = as_text(std::move(each));
  auto whole = joined(std::move(operands), " || ", "(", ")");
  whole.type = std::move(type);
  return with_operation(Operation::Concat, std::move(whole));
}

// As the standard has it, each side is cut to the last field before they are subtracted.
Bound Binder::difference(const Expression& written) {
  auto sides = values(written.operands);
  for (auto& side : sides) {
    if (!side.type.is_temporal()) side = convert(std::move(side), {Kind::Timestamp});
  }
  const auto& type = written.spec->type.value();
  std::string text;
  if (type.name.ends_with("year")) {
    text = "INTERVAL '1 year' * (extract(year FROM $1) - extract(year FROM $2))";
  } else if (type.name.ends_with("month")) {
    text =
        "INTERVAL '1 month' * ((extract(year FROM $1) - extract(year FROM $2)) * 12 + "
        "extract(month FROM $1) - extract(month FROM $2))";
  } else {
    std::string count = "extract(epoch FROM $1) - extract(epoch FROM $2)";
    for (const auto& [field, seconds] : {std::pair{"day", 86400}, {"hour", 3600}, {"minute", 60}}) {
      if (!type.name.ends_with(field)) continue;
      count = fmt::format(
          "{0} * (floor(extract(epoch FROM $1) / {0}) - floor(extract(epoch FROM $2) / {0}))",
          seconds);
    }
    text = fmt::format("{}(make_interval(secs => {}))",
                       type.name.starts_with("interval day") ? "justify_hours" : "", count);
  }
  // A time with a zone and one without are both taken in the session's zone.
  if (sides[0].type.is(Kind::TimestampTz) != sides[1].type.is(Kind::TimestampTz)) {
    for (auto& side : sides) side = convert(std::move(side), {Kind::TimestampTz});
  }
  return pattern(fmt::format("CAST({} AS {})", text, type.name), type, std::move(sides));
}

}  // namespace convoy::sql
