#include <fmt/core.h>
#include <cmath>

#include "common/convert/converter.h"
#include "common/convert/fast_path.h"
#include "common/convert/format_phrase.h"
#include "common/convert/numbers.h"
#include "common/expr/decimal.h"
#include "common/expr/node.h"

namespace convoy::expr {
namespace {

using Kind = Datum::Kind;

// A boolean, a number, a date or a timestamp with no zone gets its binary form. The rest stay text.
class Cast {
 public:
  Cast(const Expression& expression, Conversions conversions)
      : expression_(&expression),
        kind_(expression.type.kind),
        modifier_(expression.type.modifier),
        is_exact_(expression.index == exact_cast),
        conversions_(conversions),
        converter_(expression.type, is_exact_ ? Conversions() : conversions, false) {}

  Datum operator()(Row row, Datum value) {
    const auto quick = convert_quickly(value);
    return quick.is_value() ? quick : convert(row, row.text_of(value));
  }

 private:
  // NULL leaves the value to `convert`.
  Datum convert_quickly(Datum value) const {
    if (is_number(kind_) && value.is(Kind::Text)) value = exact::parse(value.text());
    const bool is_whole = value.is(Kind::Exact) && value.scale() == 0;
    bool fits = false;
    switch (kind_) {
      case TypeKind::Int2: fits = is_whole && std::in_range<int16_t>(value.number()); break;
      case TypeKind::Int4: fits = is_whole && std::in_range<int32_t>(value.number()); break;
      case TypeKind::Int8: fits = is_whole; break;
      case TypeKind::Numeric:
        if (value.is(Kind::Exact)) return as_numeric(value);
        fits = value.is(Kind::LongExact) && modifier_ < 0;
        break;
      case TypeKind::Float8:
        // Both floats are exact, so their quotient is the nearest. Zero may have had a sign.
        if (value.is(Kind::Exact) && exact::magnitude(value.number()) - 1 < uint64_t{1} << 53) {
          return Datum::of_float(static_cast<double>(value.number()) /
                                 static_cast<double>(exact::powers_of_ten[value.scale()]));
        }
        fits = value.is(Kind::Double);
        break;
      case TypeKind::Date:
        if (int64_t days = 0; value.is(Kind::Text) && fast_path::read_date(value.text(), days)) {
          return {Kind::Date, days};
        }
        fits = value.is(Kind::Date);
        break;
      case TypeKind::Timestamp:
        if (value.is(Kind::Date) && value.number() >= calendar::first_day &&
            value.number() < calendar::timestamp_end_day) {
          return {Kind::Timestamp, value.number() * calendar::microseconds_a_day};
        }
        return value.is(Kind::Timestamp) ? rounded(value) : Datum();
      case TypeKind::Text:
        fits = value.is(Kind::Text) && !expression_->type.blank_is_null &&
               (modifier_ < 0 || std::ssize(value.text()) <= modifier_ - 4);
        break;
      default: break;
    }
    return fits ? value : Datum();
  }

  Datum as_numeric(Datum value) const {
    if (modifier_ < 0) return value;
    const DeclaredDigits digits(modifier_);
    const auto stored = exact::rescaled(value, digits.scale, rounding_of(conversions_));
    if (!stored.is_value() || !exact::has_whole_digits(stored, digits.whole_digits)) return {};
    return is_exact_ ? value : stored;
  }

  Datum rounded(Datum timestamp) const {
    if (modifier_ < 0 || is_exact_ || timestamp.is_infinite()) return timestamp;
    const int64_t unit = exact::powers_of_ten[6 - modifier_];
    return {Kind::Timestamp,
            exact::divide(timestamp.number(), unit, Rounding::HalfAwayFromZero) * unit};
  }

  Datum convert(Row row, std::string_view written) {
    const auto value = converter_.prepare(written);
    if (!value) return {};
    auto text = *value;
    if (is_exact_ && conversions_.is_teradata && is_number(kind_) &&
        remove_number_marks(*value, plain_)) {
      text = plain_;
    }
    std::span<char> bytes;
    const auto verdict = converter_.encode(text, encoded_, bytes);
    if (converter_.take_cut()) row.note_cut();
    if (verdict == Verdict::AskServer) return row.new_text(text);
    if (verdict == Verdict::Ok) return datum_of(row, text, {bytes.data(), bytes.size()});
    auto cause = converter_.explain(verdict, *value);
    cause.field = expression_->text;
    return row.refuse(std::move(cause));
  }

  Datum datum_of(Row row, std::string_view text, std::string_view bytes) {
    switch (kind_) {
      case TypeKind::Bool: return Datum::boolean(bytes[0] != 0);
      case TypeKind::Int2:
      case TypeKind::Int4:
      case TypeKind::Int8: return Datum::exact(read_big_endian(bytes));
      case TypeKind::Float8: return {Kind::Double, read_big_endian(bytes)};
      case TypeKind::Date: return {Kind::Date, read_big_endian(bytes)};
      case TypeKind::Timestamp: return rounded({Kind::Timestamp, read_big_endian(bytes)});
      case TypeKind::Numeric:
        // The sign of NaN and of the infinities has its highest bit set.
        if ((bytes[4] & 0x80) != 0) {
          return Datum::of_float(bytes[4] == '\xC0'   ? NAN
                                 : bytes[4] == '\xD0' ? INFINITY
                                                      : -INFINITY);
        }
        if (!is_decimal(text)) break;
        if (modifier_ < 0 || is_exact_) return exact_of(row, text);
        rescale(text, DeclaredDigits(modifier_).scale, rounding_of(conversions_), rescaled_);
        return exact_of(row, rescaled_);
      case TypeKind::Text:
        if (modifier_ >= 0) text = first_characters(text, modifier_ - 4);
        break;
      default: break;
    }
    return row.new_text(text);
  }

  const Expression* expression_;
  TypeKind kind_;
  int32_t modifier_;
  bool is_exact_;
  Conversions conversions_;
  Converter converter_;
  Buffer encoded_;
  std::string plain_;
  std::string rescaled_;
};

class Reformat {
 public:
  Reformat(const Expression& expression, Conversions conversions)
      : expression_(&expression),
        conversions_(conversions),
        format_(expression.text, expression.type.kind) {}

  Datum operator()(Row row, Datum value) {
    const auto text = trim(row.text_of(value));
    const bool is_numeric = is_number(expression_->type.kind);
    if (text.empty()) return is_numeric ? blank_number(row, conversions_) : Datum();
    if (format_.rewrite(text, rewritten_)) return row.new_text(rewritten_);
    // The implied point of 99V99 holds for 0425- too, which would otherwise pass on as -425.
    if (std::string plain; is_numeric && conversions_.is_teradata &&
                           remove_number_marks(text, plain) && format_.rewrite(plain, rewritten_)) {
      return row.new_text(rewritten_);
    }
    if (expression_->operation == Operation::ColumnFormat) return Datum::of_text(text);
    auto cause = explain(Verdict::Invalid, expression_->type, text);
    cause.message =
        fmt::format("{} does not match FORMAT '{}'", show_value(text), expression_->text);
    return row.refuse(std::move(cause));
  }

 private:
  const Expression* expression_;
  Conversions conversions_;
  InputFormat format_;
  std::string rewritten_;
};

}  // namespace

NodePointer cast_node(const Expression& expression, Nodes operands, const Rules& rules) {
  return expression.operation == Operation::Cast
             ? strict<1>(std::move(operands), rules, Cast(expression, rules.conversions))
             : strict<1>(std::move(operands), rules, Reformat(expression, rules.conversions));
}

}  // namespace convoy::expr
