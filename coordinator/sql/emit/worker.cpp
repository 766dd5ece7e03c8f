#include "coordinator/sql/emit/worker.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/convert/format_phrase.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

using Code = convoy::Expression;
using Result = std::optional<Code>;
using Kind = Bound::Kind;
using Reason = Conversion::Cause;
using Family = Type::Kind;

// Text that gives the node's value once it is read as the node's type. A CHAR may lack its padding.
Result emit(const Bound& node);

bool is_null(const Bound& node) { return node.is(Kind::Null) || node.type.is(Family::Null); }

// Whether reading the result of `emit` as the node's type may still refuse or change it.
bool needs_reading(const Bound& node) {
  if (node.type.is_text()) {
    return node.is(Kind::Convert) && node.conversion.cause == Reason::Assignment &&
           node.type.length >= 0;
  }
  return node.is(Kind::Convert) || node.operation == Operation::Calculate;
}

// The node's value, for another operation to use.
Result value_of(const Bound& node) {
  auto code = emit(node);
  if (!code || !needs_reading(node)) return code;
  return wrap(Operation::Check, std::move(*code), "", node.type.value_type());
}

// As the server takes it where text is wanted: a CHAR loses its padding.
Result text_of(const Bound& node) {
  if (!node.type.is_text() && !is_null(node)) return std::nullopt;
  auto code = value_of(node);
  if (!code || !node.type.is(Family::Char)) return code;
  return wrap(Operation::TrimTrailing, std::move(*code), " ");
}

Result number_of(const Bound& node) {
  return node.type.is_exact_number() || is_null(node) ? value_of(node) : std::nullopt;
}

Result condition_of(const Bound& node) {
  const bool is_test = node.operation >= Operation::Compare && node.operation <= Operation::IsNull;
  return is_test || node.is(Kind::Null) ? emit(node) : std::nullopt;
}

// For a comparison that ignores trailing blanks.
Result key_text_of(const Bound& node) {
  if (node.is(Kind::Key) && node.type.equality == Equality::IgnoresBlanks) {
    return node.operands[0].type.is_text() ? value_of(node.operands[0]) : std::nullopt;
  }
  return node.is(Kind::Literal) && !node.text.ends_with(' ') ? text_of(node) : std::nullopt;
}

template <class Emit>
Result combine(const Bound& node, Emit emit_operand, std::string text = {}, ValueType type = {}) {
  Code code{.operation = node.operation, .text = std::move(text), .type = std::move(type)};
  for (const auto& operand : node.operands) {
    auto part = emit_operand(operand);
    if (!part) return std::nullopt;
    code.operands.push_back(std::move(*part));
  }
  return code;
}

Result compare(const Bound& node) {
  const auto& sign = node.sign;
  if (!is_one_of(sign, {"=", "<>", "<", "<=", ">", ">="})) return std::nullopt;
  if (std::ranges::none_of(node.operands, [](const Bound& side) { return side.is(Kind::Key); })) {
    return combine(node, number_of, sign, {TypeKind::Numeric});
  }
  // A worker pads where the server trims, so the two order control characters differently.
  return is_one_of(sign, {"=", "<>"}) ? combine(node, key_text_of, sign) : std::nullopt;
}

// A worker's 4 lacks the zeros of the server's 4.00, and a result with no scale cannot restore
// them.
bool loses_zeros(const Bound& node) {
  return node.type.is(Family::Decimal) && node.type.scale < 0 &&
         std::ranges::any_of(node.operands, [](const Bound& operand) {
           return operand.type.scale > 0 && !operand.is_constant();
         });
}

// The digits of a quotient are left to the server.
Result calculate(const Bound& node) {
  const auto& sign = node.sign;
  if (!is_one_of(sign, {"+", "-", "*"}) || !node.type.is_exact_number()) return std::nullopt;
  return combine(node, number_of, sign, {TypeKind::Numeric});
}

// COALESCE and CASE.
Result choose(const Bound& node) {
  const auto& operands = node.operands;
  const bool is_case = node.operation == Operation::Case;
  if (is_case && operands.size() % 2 == 0) return std::nullopt;
  return combine(node, [&](const Bound& operand) -> Result {
    if (is_case && &operand != &operands.back() && (&operand - operands.data()) % 2 == 0) {
      return condition_of(operand);
    }
    if (node.type.is(Family::Varchar)) return text_of(operand);
    const bool is_alike = operand.type.kind == node.type.kind || is_null(operand) ||
                          (operand.type.is_exact_number() && node.type.is(Family::Decimal));
    // Of other types, a worker cannot tell what the server would read as NULL or refuse.
    const bool is_native = node.type.is_text() || node.type.is_number() || node.type.is_temporal();
    return is_alike && is_native ? value_of(operand) : std::nullopt;
  });
}

Result trim_ends(const Bound& node) {
  if (node.operands.size() != 2 || !node.operands[1].is(Kind::Literal)) return std::nullopt;
  auto text = text_of(node.operands[0]);
  if (!text) return std::nullopt;
  return wrap(node.operation, std::move(*text), node.operands[1].text);
}

Code substring_of(Code text, int64_t start, int64_t length) {
  auto code = wrap(Operation::Substring, std::move(text));
  code.index = start;
  code.length = length;
  return code;
}

Result substring(const Bound& node) {
  std::vector<int64_t> numbers;
  for (size_t i = 1; i < node.operands.size(); ++i) {
    const auto& operand = node.operands[i];
    const auto number = operand.is(Kind::Literal) ? parse_integer(operand.text) : std::nullopt;
    if (!number || *number < 0 || *number > 1 << 30) return std::nullopt;
    numbers.push_back(*number);
  }
  auto text = numbers.empty() ? std::nullopt : text_of(node.operands[0]);
  if (!text) return std::nullopt;
  return substring_of(std::move(*text), numbers[0], numbers.size() > 1 ? numbers[1] : -1);
}

Result operate(const Bound& node) {
  if (loses_zeros(node)) return std::nullopt;
  switch (node.operation) {
    case Operation::Concat:
    case Operation::Replace:
    case Operation::NullIf: return combine(node, text_of);
    case Operation::TrimLeading:
    case Operation::TrimTrailing: return trim_ends(node);
    case Operation::Substring: return substring(node);
    case Operation::Coalesce:
    case Operation::Case: return choose(node);
    case Operation::And:
    case Operation::Or:
    case Operation::Not: return combine(node, condition_of);
    case Operation::IsNull: return combine(node, value_of);
    case Operation::Compare: return compare(node);
    case Operation::Calculate: return calculate(node);
    default: return std::nullopt;
  }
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
  if (from.is(Family::Integer)) return to.is_exact_number();
  if (from.is(Family::Date)) return to.is(Family::Date) || to.is(Family::Timestamp);
  if (from.kind != to.kind || from.name != to.name || from.bytes != to.bytes) return false;
  if (from.is(Family::Decimal)) return from.length < 0 || from.scale == to.scale;
  return from.scale < 0 || from.scale == 6 || from.scale == to.scale;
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

Result change_type(const Bound& node) {
  const auto& source = node.operands[0];
  if (source.is(Kind::Field) && takes_field(node)) return emit(source);
  if (source.is(Kind::Field) && source.type.is(Family::Integer) && node.type.is(Family::Date)) {
    // Teradata's integer dates count from 1900, and 19000000 more is a date in ISO's short form.
    return Code{
        Operation::Calculate, {emit(source).value(), {Operation::Literal, {}, "19000000"}}, "+"};
  }
  if (source.type.sql() == node.type.sql()) return emit(source);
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

Result emit(const Bound& node) {
  if (node.is(Kind::Null)) return Code();
  if (!node.type.is_known()) return std::nullopt;
  switch (node.kind) {
    case Kind::Literal: return Code{.operation = Operation::Literal, .text = node.text};
    case Kind::Field:
      return Code{.operation = Operation::Field, .index = static_cast<int64_t>(node.index)};
    case Kind::Convert: return convert(node);
    case Kind::Pattern:
    case Kind::Choice: return operate(node);
    default: return std::nullopt;
  }
}

bool may_refuse(const Code& code) {
  const auto operation = code.operation;
  return operation == Operation::Check || operation == Operation::Format ||
         operation == Operation::Calculate || std::ranges::any_of(code.operands, may_refuse);
}

}  // namespace

bool WorkerValue::can_fail() const {
  return type.kind != TypeKind::Text || type.modifier >= 0 || may_refuse(text);
}

std::optional<WorkerValue> to_worker(const Bound& tree) {
  auto code = emit(tree);
  if (!code) return std::nullopt;
  const bool is_any_text = tree.type.is_text() && !needs_reading(tree);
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
  auto code = wrap(Operation::Check, std::move(text), "", std::move(type));
  code.index = exact_check;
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
