#include <fmt/format.h>

#include <cmath>

#include "common/convert/encoder.h"
#include "common/convert/number_text.h"
#include "common/expr/decimal.h"
#include "common/expr/node.h"

namespace convoy::expr {
namespace {

using exact::Wide;
using Kind = Datum::Kind;

Datum division_by_zero(Row row) { return row.refuse("22012", "division by zero"); }
Datum overflow(Row row) { return row.refuse("22003", "numeric overflow"); }

Datum result_of(Row row, const std::string& text) {
  return is_decimal(text) ? exact_of(row, text) : overflow(row);
}

bool is_zero(Datum value) { return sign_of(value) == 0; }

// With NaN or an infinity on at least one side. The server follows the rules of floats here.
Datum calculate_unbounded(Row row, Datum a, char sign, Datum b) {
  const double left = sign_of(a);
  const double right = sign_of(b);
  if ((sign == '/' || sign == '%') && right == 0 && !std::isnan(left)) return division_by_zero(row);
  if (std::isfinite(left) && std::isinf(right) && (sign == '/' || sign == '%')) {
    return sign == '/' ? Datum::exact(0) : a;
  }
  return Datum::of_float(sign == '+'   ? left + right
                         : sign == '-' ? left - right
                         : sign == '*' ? left * right
                         : sign == '/' ? left / right
                                       : std::fmod(left, right));
}

Datum calculate_quickly(Datum a, char sign, Datum b) {
  if (sign == '*') return exact::narrowed(Wide{a.number()} * b.number(), a.scale() + b.scale());
  const int scale = std::max(a.scale(), b.scale());
  const Wide left = exact::digits_at(a, scale);
  const Wide right = exact::digits_at(b, scale);
  return exact::narrowed(sign == '+'   ? left + right
                         : sign == '-' ? left - right
                                       : left % right,
                         scale);
}

Datum calculate_exactly(Row row, Datum a, char sign, Datum b) {
  if (a.is(Kind::Double) || b.is(Kind::Double)) return calculate_unbounded(row, a, sign, b);
  if (sign == '%' && is_zero(b)) return division_by_zero(row);
  if (a.is(Kind::Exact) && b.is(Kind::Exact)) {
    if (const auto result = calculate_quickly(a, sign, b); result.is_value()) return result;
  }
  return result_of(row, calculate(row.text_of(a), sign, row.text_of(b)));
}

// The server fails where a float would become infinite, or zero, by being out of range.
Datum calculate_floats(Row row, double a, char sign, double b) {
  if (sign == '/' && b == 0 && !std::isnan(a)) return division_by_zero(row);
  const double result = sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;
  const bool is_finite = !std::isinf(a) && !std::isinf(b);
  if (std::isinf(result) && is_finite) return overflow(row);
  if (result == 0 && a != 0 && b != 0 && is_finite && (sign == '*' || sign == '/')) {
    return row.refuse("22003", "numeric underflow");
  }
  return Datum::of_float(result);
}

// NULL unless 128 bits are enough for it.
Datum divide_quickly(Row row, Datum a, Datum b, int scale, Rounding rounding) {
  if (scale == servers_decimals) {
    const fmt::format_int left(exact::magnitude(a.number()));
    const fmt::format_int right(exact::magnitude(b.number()));
    scale = servers_scale({{left.data(), left.size()}, a.scale()},
                          {{right.data(), right.size()}, b.scale()});
  }
  Wide dividend = b.number() < 0 ? -Wide{a.number()} : a.number();
  for (int shift = scale + b.scale() - a.scale(); shift > 0; shift -= Datum::most_scale) {
    const int64_t factor = exact::powers_of_ten[std::min(shift, Datum::most_scale)];
    if (__builtin_mul_overflow(dividend, factor, &dividend)) return {};
  }
  const Wide divisor = Wide{exact::magnitude(b.number())} *
                       exact::powers_of_ten[std::max(a.scale() - b.scale() - scale, 0)];
  const Wide quotient = exact::divide(dividend, divisor, rounding);
  if (const auto result = exact::narrowed(quotient, scale); result.is_value()) return result;
  const auto digits = fmt::to_string(quotient < 0 ? -quotient : quotient);
  return {Kind::LongExact, row.arena().copy(print_decimal(quotient < 0, {digits, scale}))};
}

Datum divide(Row row, Datum a, Datum b, int scale, Rounding rounding) {
  if (a.is(Kind::Double) || b.is(Kind::Double)) return calculate_unbounded(row, a, '/', b);
  if (is_zero(b)) return division_by_zero(row);
  if (a.is(Kind::Exact) && b.is(Kind::Exact) && scale != needed_decimals) {
    if (const auto result = divide_quickly(row, a, b, scale, rounding); result.is_value()) {
      return result;
    }
  }
  return result_of(row, divide_decimals(row.text_of(a), row.text_of(b), scale, rounding));
}

Datum round_to(Row row, Datum value, int scale, Rounding rounding) {
  if (value.is(Kind::Double)) return value;
  if (value.is(Kind::Exact)) {
    if (const auto result = exact::rescaled(value, scale, rounding); result.is_value()) {
      return result;
    }
  }
  std::string text;
  rescale(row.text_of(value), scale, rounding, text);
  return exact_of(row, text);
}

Datum absolute(Row row, Datum value) {
  if (value.is(Kind::Double)) return Datum::of_float(std::abs(value.floating()));
  const bool is_negative = value.is(Kind::Exact) ? value.number() < 0 : value.text()[0] == '-';
  return is_negative ? calculate_exactly(row, Datum::exact(0), '-', value) : value;
}

// For a value that is not plainly a number. `field` is the one to blame, if any.
Datum read_number(Row row, Datum value, const Expression& use, const std::string& field,
                  Conversions conversions) {
  const bool is_compared = use.operation == Operation::Compare;
  const auto text = trim(row.text_of(value));
  if (text.empty()) return is_compared ? Datum() : blank_number(row, conversions);
  if (use.type.kind != TypeKind::Float8) {
    if (is_decimal(text)) return exact_of(row, text);
    if (std::string plain;
        conversions.is_teradata && remove_number_marks(text, plain) && is_decimal(plain)) {
      return exact_of(row, plain);
    }
    // Past every float.
    if (is_compared && is_one_of(text, {"Infinity", "-Infinity"})) {
      return exact_of(row, text.starts_with('-') ? "-1e400" : "1e400");
    }
  }
  auto cause = explain(Verdict::Invalid, {.name = "number"}, text);
  cause.field = field;
  return row.refuse(std::move(cause));
}

}  // namespace

Datum blank_number(Row row, Conversions conversions) {
  if (!conversions.is_lossy) return {};
  row.note_cut();
  return Datum::exact(0);
}

double sign_of(Datum number) {
  if (number.is(Kind::Double)) return number.floating();
  const int64_t order =
      number.is(Kind::Exact) ? number.number() : compare_decimals(number.text(), "0");
  return order < 0 ? -1 : order > 0 ? 1 : 0;
}

Datum exact_of(Row row, std::string_view text) {
  const auto value = exact::parse(text);
  return value.is_value() ? value : Datum(Kind::LongExact, row.arena().copy(text));
}

void read_as_numbers(const Expression& expression, Nodes& operands, const Rules& rules) {
  const bool is_float = expression.type.kind == TypeKind::Float8;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto& operand = expression.operands[i];
    if (!is_float && operand.type.kind != TypeKind::Float8 &&
        (operand.operation == Operation::Calculate || operand.operation == Operation::Divide)) {
      continue;
    }
    // A field's NaN is no number to a job's own conditions.
    const bool takes_unbounded = operand.operation != Operation::Field;
    const auto read = [use = &expression, is_float, takes_unbounded,
                       conversions = rules.conversions,
                       field = operand.operation == Operation::Field ? operand.text : ""](
                          Row row, Datum value) {
      if (is_float ? value.is(Kind::Double) : value.is(Kind::Exact) || value.is(Kind::LongExact)) {
        return value;
      }
      if (takes_unbounded && value.is(Kind::Double) && !std::isfinite(value.floating())) {
        return value;
      }
      const auto parsed = value.is(Kind::Text) && !is_float ? exact::parse(value.text()) : Datum();
      return parsed.is_value() ? parsed : read_number(row, value, *use, field, conversions);
    };
    operands[i] = strict(std::move(operands[i]), rules, read);
  }
}

NodePointer number_node(const Expression& expression, Nodes operands, const Rules& rules) {
  read_as_numbers(expression, operands, rules);
  const auto scale = static_cast<int>(expression.length);
  const auto rounding = expression.index < 0 ? rounding_of(rules.conversions)
                                             : static_cast<Rounding>(expression.index);
  switch (expression.operation) {
    case Operation::Abs: return strict<1>(std::move(operands), rules, &absolute);
    case Operation::Round:
      return strict<1>(std::move(operands), rules,
                       [=](Row row, Datum value) { return round_to(row, value, scale, rounding); });
    case Operation::Divide:
      return strict<2>(std::move(operands), rules, [=](Row row, Datum a, Datum b) {
        return divide(row, a, b, scale, rounding);
      });
    default: break;
  }
  const char sign = expression.text[0];
  if (expression.type.kind == TypeKind::Float8) {
    return strict<2>(std::move(operands), rules, [sign](Row row, Datum a, Datum b) {
      return calculate_floats(row, a.floating(), sign, b.floating());
    });
  }
  return strict<2>(std::move(operands), rules, [sign](Row row, Datum a, Datum b) {
    return calculate_exactly(row, a, sign, b);
  });
}

}  // namespace convoy::expr
