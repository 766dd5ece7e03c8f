#include "coordinator/sql/emit/worker.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/batch/exact.h"
#include "common/convert/format_phrase.h"
#include "coordinator/sql/emit/worker_parts.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql::worker {
namespace {

using Reason = Conversion::Cause;

// Whether reading the result of `emit` as the node's type may still refuse or change it.
bool needs_reading(const Bound& node) {
  if (node.type.is_text()) {
    return node.is(Kind::Convert) && node.conversion.cause == Reason::Assignment &&
           node.type.length >= 0;
  }
  if (node.is(Kind::Field) || node.is(Kind::Literal)) {
    return node.type.is_number() || node.type.is_temporal() || node.type.is(Family::Boolean);
  }
  return node.is(Kind::Convert) || node.operation == Operation::Calculate ||
         node.operation == Operation::Abs || node.operation == Operation::Extract;
}

Result resize_text(Code text, const Bound& node) {
  const bool is_cast = node.conversion.cause == Reason::Cast;
  if (is_cast && !node.conversion.format.empty()) return std::nullopt;
  if (node.operands[0].type.is(Family::Char) && node.type.is(Family::Varchar)) {
    text = as_varchar(std::move(text), node);
  }
  if (is_cast && node.type.length >= 0) return substring_of(std::move(text), 1, node.type.length);
  return text;
}

Code read_text(Code text, const Bound& node) {
  const auto& type = node.type;
  if (type.name.starts_with("interval day to")) {
    return wrap(Operation::ColumnFormat, std::move(text), std::string(interval_format),
                type.value_type());
  }
  const auto& format = node.conversion.format;
  if (format.empty() || !(type.is_number() || type.is_temporal())) return text;
  const auto read = type.unbounded().value_type();
  try {
    const InputFormat checked(format, read.kind);
  } catch (const Failure& failure) {
    throw Error(node.at, failure);
  }
  return wrap(node.conversion.takes_plain ? Operation::ColumnFormat : Operation::Format,
              std::move(text), format, read);
}

// Whether text that is a `from` gives the same value when it is read as a `to`.
bool reads_the_same(const Type& from, const Type& to) {
  if (from.is(Family::Integer)) return to.is_number();
  if (from.is(Family::Decimal) && to.is(Family::Float)) return true;
  if (from.is(Family::Date)) return to.is(Family::Date) || to.is(Family::Timestamp);
  if (from.kind != to.kind || from.name != to.name || from.bytes != to.bytes) return false;
  return from.is(Family::Timestamp) || from.scale < 0 || from.scale == 6 || from.scale == to.scale;
}

// Whether a typed field, which comes in plain form, can simply be read as the node's type.
bool takes_field(const Bound& node) {
  const auto& from = node.operands[0].type;
  const auto& to = node.type;
  const auto cause = node.conversion.cause;
  if (cause == Reason::Assignment) {
    // A field that is declared without a zone may come with one, which the column can keep.
    if (from.is(Family::Timestamp) && to.is(Family::TimestampTz)) return true;
    return !node.conversion.is_teradata || from.kind == to.kind || to.is_text() ||
           (from.is_number() && to.is_number()) || (from.is(Family::Date) && to.is_timestamp()) ||
           from.is(Family::Other) || to.is(Family::Other);
  }
  if (from.is_number() && to.is_number()) {
    return cause == Reason::Operand || !to.is(Family::Integer) || from.scale == 0;
  }
  const bool keeps_digits = to.scale < 0 || to.scale >= (from.scale < 0 ? 6 : from.scale);
  return keeps_digits && ((from.kind == to.kind && from.name == to.name) ||
                          (from.is(Family::Date) && to.is(Family::Timestamp)));
}

Result round_decimal(const Bound& node) {
  const auto& source = node.operands[0];
  const auto& how = node.conversion;
  const bool is_whole = node.type.is(Family::Integer);
  const auto rounding = is_whole
                            ? (how.is_teradata ? Rounding::TowardsZero : Rounding::HalfAwayFromZero)
                        : how.rounds_to_even ? Rounding::HalfToEven
                                             : Rounding::HalfAwayFromZero;
  const bool is_quotient = source.operation == Operation::Divide;
  auto code = value_of(is_quotient ? source.operands[0] : source);
  if (!code || (!is_whole && node.type.scale < 0)) return code;
  code = wrap(is_quotient ? Operation::Divide : Operation::Round, std::move(*code));
  code->length = is_whole ? 0 : node.type.scale;
  code->index = static_cast<int64_t>(rounding);
  if (!is_quotient) return code;
  auto divisor = value_of(source.operands[1]);
  if (!divisor) return divisor;
  code->operands.push_back(std::move(*divisor));
  return code;
}

// An integer's digits and a date's ISO form are what a worker makes of them anyway.
Result print(const Bound& node) {
  const auto& source = node.operands[0];
  const auto& how = node.conversion;
  const bool is_plain = source.type.is(Family::Date) ||
                        (source.type.is(Family::Integer) && !(how.is_teradata && how.keeps_blanks));
  auto code = is_plain && how.format.empty() ? value_of(source) : std::nullopt;
  return code ? resize_text(std::move(*code), node) : code;
}

Result change_type(const Bound& node) {
  const auto& source = node.operands[0];
  if (source.is(Kind::Field) && takes_field(node)) return emit(source);
  if (source.is(Kind::Field) && source.type.is(Family::Integer) && node.type.is(Family::Date)) {
    // Teradata's integer dates count from 1900, and 19000000 more is a date in ISO's short form.
    return Code{Operation::Calculate, {emit(source).value(), literal_of("19000000")}, "+"};
  }
  if (source.type.sql() == node.type.sql()) return emit(source);
  if (source.type.is(Family::Decimal) && node.type.is_exact_number()) return round_decimal(node);
  if (node.type.is_text()) return print(node);
  if (source.type.is(Family::Timestamp) && node.type.is(Family::Date)) {
    auto moment = value_of(source);
    return moment ? wrap(Operation::DateOf, std::move(*moment)) : moment;
  }
  return reads_the_same(source.type, node.type) ? value_of(source) : std::nullopt;
}

Result convert(const Bound& node) {
  const auto& source = node.operands[0];
  const auto& how = node.conversion;
  if (source.is(Kind::Null)) return Code();
  if (how.gives_null || node.type.is_uppercase || !source.type.is_known()) return std::nullopt;
  // A worker has no type with the range of a BYTEINT.
  if (how.cause == Reason::Cast && node.type.is(Family::Integer) && node.type.length == 3) {
    return std::nullopt;
  }
  // The server rewrites Teradata's (begin, end), which includes its beginning.
  if (how.is_teradata && source.type.is_text() && node.type.is(Family::Period)) return std::nullopt;
  auto code = source.type.is_text() ? value_of(source) : change_type(node);
  if (!code) return code;
  if (source.type.is_text()) {
    if (node.type.is_text()) return resize_text(std::move(*code), node);
    code = read_text(std::move(*code), node);
  }
  // In WHERE k = :k, 9.5 must not find the row 9.
  if (how.is_lossy && how.cause == Reason::Operand && node.type.is(Family::Integer) &&
      !source.type.is(Family::Integer)) {
    return checked_exactly(std::move(*code), node.type.value_type());
  }
  return code;
}

}  // namespace

Result emit(const Bound& node) {
  if (node.is(Kind::Null)) return Code();
  if (!node.type.is_known()) return std::nullopt;
  switch (node.kind) {
    case Kind::Literal: return literal_of(node.text);
    case Kind::Field:
      return Code{.operation = Operation::Field, .index = static_cast<int64_t>(node.index)};
    case Kind::Convert: return convert(node);
    case Kind::Pattern:
    case Kind::Choice: return operate(node);
    default: return std::nullopt;
  }
}

Result value_of(const Bound& node) {
  auto code = emit(node);
  if (!code || !needs_reading(node)) return code;
  return wrap(Operation::Cast, std::move(*code), "", node.type.value_type());
}

Code literal_of(std::string text) {
  return {.operation = Operation::Literal, .text = std::move(text)};
}

Code substring_of(Code text, int64_t start, int64_t length) {
  auto code = wrap(Operation::Substring, std::move(text));
  code.index = start;
  code.length = length;
  return code;
}

bool may_refuse(const Code& code) {
  using enum Operation;
  constexpr std::array refusing{Cast,          Format,    Calculate,  Divide, AddDays,
                                SubtractDates, AddMonths, AddSeconds, Extract};
  return std::ranges::count(refusing, code.operation) > 0 ||
         std::ranges::any_of(code.operands, may_refuse);
}

}  // namespace convoy::sql::worker

namespace convoy::sql {

using namespace worker;

bool WorkerValue::can_fail() const {
  return type.kind != TypeKind::Text || type.modifier >= 0 || may_refuse(text);
}

std::optional<WorkerValue> to_worker(const Bound& tree) {
  auto code = emit(tree);
  if (!code) return std::nullopt;
  const bool is_any_text = tree.type.is_text() && !worker::needs_reading(tree);
  return WorkerValue{std::move(*code),
                     (is_any_text ? tree.type.unbounded() : tree.type).value_type()};
}

Code wrap(Operation operation, Code operand, std::string text, ValueType type) {
  Code result{.operation = operation, .text = std::move(text), .type = std::move(type)};
  result.operands.push_back(std::move(operand));
  return result;
}

Code padded(Code text, int64_t length) {
  auto code = wrap(Operation::Pad, std::move(text));
  code.length = length;
  return code;
}

Code as_varchar(Code text, const Bound& node) {
  const auto& source = node.operands[0];
  const bool is_stored = node.conversion.cause == Reason::Assignment;
  if (!node.conversion.is_teradata) {
    // `plan::adapt_fields` trims a stored field, and only if it comes with its padding.
    if (is_stored && source.is(Kind::Field)) return text;
    return wrap(Operation::TrimTrailing, std::move(text), " ");
  }
  if (source.type.length >= 0) return padded(std::move(text), source.type.length);
  if (is_stored || !source.has_fields) return text;
  throw Error(node.at,
              fmt::format("the padding of {} counts here, but its width differs from row to row",
                          first_field(source)),
              "TRIM it, or CAST it to a CHAR(n)");
}

Code checked_exactly(Code text, ValueType type) {
  auto code = wrap(Operation::Cast, std::move(text), "", std::move(type));
  code.index = exact_cast;
  return code;
}

std::string first_field(const Bound& tree) {
  if (tree.is(Kind::Field)) return tree.text;
  for (const auto& operand : tree.operands) {
    if (auto name = first_field(operand); !name.empty()) return name;
  }
  return {};
}

}  // namespace convoy::sql
