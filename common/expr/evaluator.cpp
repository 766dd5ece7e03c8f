#include "common/expr/evaluator.h"

#include <fmt/core.h>

#include <array>

#include "common/expr/decimal.h"
#include "common/pg/error.h"
namespace convoy {
namespace {

std::string_view last_character(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && continues_character(text[start])) --start;
  return text.substr(start);
}

std::string_view trim_leading(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(first_characters(text, 1)) != std::string_view::npos) {
    text.remove_prefix(first_characters(text, 1).size());
  }
  return text;
}

std::string_view trim_trailing(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(last_character(text)) != std::string_view::npos) {
    text.remove_suffix(last_character(text).size());
  }
  return text;
}

// Positions before the first count towards the length, as in SQL.
std::string_view substring(std::string_view text, int64_t start, int64_t length) {
  const int64_t skipped = std::max<int64_t>(start - 1, 0);
  text.remove_prefix(first_characters(text, skipped).size());
  return length < 0 ? text
                    : first_characters(text, std::max<int64_t>(start - 1 + length - skipped, 0));
}

Value as_condition(bool holds) { return holds ? truth : falsehood; }

// As in SQL, the shorter text counts as padded with blanks.
int compare_padded(std::string_view a, std::string_view b) {
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const int difference = (i < a.size() ? a[i] & 0xFF : ' ') - (i < b.size() ? b[i] & 0xFF : ' ');
    if (difference != 0) return difference;
  }
  return 0;
}

// Both with a zone, or both in UTC or with none.
int compare_times(std::string_view a, std::string_view b, const ValueType& type,
                  std::optional<Cause>& refusal) {
  const auto read = [](TypeKind kind, std::string_view text) -> std::optional<int64_t> {
    std::array<char, encoder_slack> bytes{};
    char* end = bytes.data();
    return encoder_for(kind, false)(text, -1, end) == Verdict::Ok
               ? std::optional(read_big_endian({bytes.data(), end}))
               : std::nullopt;
  };
  for (const auto kind : {type.kind == TypeKind::Time ? TypeKind::Time : TypeKind::Timestamp,
                          TypeKind::TimestampTz}) {
    const auto first = read(kind, a);
    const auto second = read(kind, b);
    if (first && second) return *first < *second ? -1 : *first > *second ? 1 : 0;
  }
  refusal = {
      "", "22007", pg::error_code("22007"),
      fmt::format(
          "{} and {} cannot be compared: both must be in ISO form, and both or neither have a zone",
          show_value(a), show_value(b))};
  return 0;
}

}  // namespace

Evaluator::Evaluator(const Expression& expression, Conversions conversions)
    : expression_(&expression), conversions_(conversions) {
  for (const auto& operand : expression.operands) operands_.emplace_back(operand, conversions);
  if (expression.operation == Operation::Check) {
    converter_.emplace(expression.type,
                       expression.index == exact_check ? Conversions() : conversions, false);
  }
  if (expression.operation == Operation::Format ||
      expression.operation == Operation::ColumnFormat) {
    format_.emplace(expression.text, expression.type.kind);
  }
}

bool Evaluator::take_cuts_of_all() {
  bool has_cut = std::exchange(has_cut_, false);
  if (converter_) has_cut |= converter_->take_cut();
  for (auto& operand : operands_) has_cut |= operand.take_cuts_of_all();
  return has_cut;
}

Value Evaluator::blank_number() {
  if (!conversions_.is_lossy) return std::nullopt;
  has_cut_ = true;
  return {"0"};
}

Value Evaluator::evaluate(std::span<const Value> fields, std::optional<Cause>& refusal) {
  switch (expression_->operation) {
    case Operation::Null: return std::nullopt;
    case Operation::Literal: return {expression_->text};
    case Operation::Field: return fields[expression_->index];
    case Operation::Concat: return concatenate(fields, refusal);
    case Operation::Compare: return compare(fields, refusal);
    case Operation::And:
    case Operation::Or: return connect(fields, refusal);
    case Operation::IsNull: return as_condition(!operands_[0].evaluate(fields, refusal));
    case Operation::Case: return choose(fields, refusal);
    case Operation::Calculate:
    case Operation::Round: return compute(fields, refusal);
    case Operation::Coalesce:
      for (auto& operand : operands_) {
        if (const auto value = operand.evaluate(fields, refusal)) return value;
      }
      return std::nullopt;
    case Operation::NullIf: {
      const auto value = operands_[0].evaluate(fields, refusal);
      const auto other = operands_[1].evaluate(fields, refusal);
      const bool is_padded = value && other && expression_->type.name == "bpchar";
      return (is_padded ? compare_padded(*value, *other) == 0 : value == other) ? Value() : value;
    }
    case Operation::Replace: {
      const auto value = operands_[0].evaluate(fields, refusal);
      const auto from = operands_[1].evaluate(fields, refusal);
      const auto to = operands_[2].evaluate(fields, refusal);
      if (!value || !from || !to) return std::nullopt;
      scratch_ = from->empty() ? std::string(*value) : replace_all(*value, *from, *to);
      return {scratch_};
    }
    default: {
      const auto value = operands_[0].evaluate(fields, refusal);
      return value && !refusal ? transform(*value, refusal) : Value();
    }
  }
}

Value Evaluator::transform(std::string_view text, std::optional<Cause>& refusal) {
  switch (expression_->operation) {
    case Operation::TrimLeading: return trim_leading(text, expression_->text);
    case Operation::TrimTrailing: return trim_trailing(text, expression_->text);
    case Operation::Substring: return substring(text, expression_->index, expression_->length);
    case Operation::Pad:
      scratch_ = text;
      scratch_.append(
          std::max<int64_t>(expression_->length - static_cast<int64_t>(count_characters(text)), 0),
          ' ');
      return {scratch_};
    case Operation::Not: return as_condition(text != truth);
    case Operation::Check: return check(text, refusal);
    default: return reformat(text, refusal);
  }
}

Value Evaluator::concatenate(std::span<const Value> fields, std::optional<Cause>& refusal) {
  scratch_.clear();
  bool is_null = false;
  // As on the server, an operand that fails refuses the row even beside a NULL.
  for (auto& operand : operands_) {
    const auto value = operand.evaluate(fields, refusal);
    if (refusal) return std::nullopt;
    is_null |= !value;
    if (value) scratch_ += *value;
  }
  return is_null ? Value() : Value(scratch_);
}

Value Evaluator::number(size_t operand, std::span<const Value> fields,
                        std::optional<Cause>& refusal) {
  const auto text = operands_[operand].evaluate(fields, refusal);
  if (!text || refusal) return std::nullopt;
  const auto value = without_blanks(text, true);
  if (!value) return expression_->operation == Operation::Compare ? value : blank_number();
  if (is_decimal(*value)) return value;
  auto& plain = operands_[operand].plain_;
  if (conversions_.is_teradata && remove_number_marks(*value, plain) && is_decimal(plain)) {
    return {plain};
  }
  // Past every float.
  if (expression_->operation == Operation::Compare &&
      is_one_of(*value, {"Infinity", "-Infinity"})) {
    return {value->starts_with('-') ? "-1e400" : "1e400"};
  }
  refusal = explain(Verdict::Invalid, {.name = "number"}, *value);
  refusal->field = expression_->operands[operand].operation == Operation::Field
                       ? expression_->operands[operand].text
                       : "";
  return std::nullopt;
}

Value Evaluator::compare(std::span<const Value> fields, std::optional<Cause>& refusal) {
  const auto& type = expression_->type;
  const auto operand = [&](size_t i) {
    return is_number(type.kind)
               ? number(i, fields, refusal)
               : without_blanks(operands_[i].evaluate(fields, refusal), is_temporal(type.kind));
  };
  const auto a = operand(0);
  const auto b = operand(1);
  if (!a || !b) return std::nullopt;
  const int order = is_number(type.kind)     ? compare_decimals(*a, *b)
                    : is_temporal(type.kind) ? compare_times(*a, *b, type, refusal)
                                             : compare_padded(*a, *b);
  // Each operator is spelt with the orders for which it holds.
  return as_condition(expression_->text.find(order < 0   ? '<'
                                             : order > 0 ? '>'
                                                         : '=') != std::string::npos);
}

// It stops at the first operand that decides, which can so guard the conversions of later ones.
Value Evaluator::connect(std::span<const Value> fields, std::optional<Cause>& refusal) {
  const bool is_and = expression_->operation == Operation::And;
  auto result = as_condition(is_and);
  for (auto& operand : operands_) {
    const auto value = operand.evaluate(fields, refusal);
    if (value == as_condition(!is_and)) return value;
    if (!value) result = value;
  }
  return result;
}

Value Evaluator::choose(std::span<const Value> fields, std::optional<Cause>& refusal) {
  size_t i = 0;
  while (i + 1 < operands_.size() && *operands_[i].evaluate(fields, refusal) != truth) i += 2;
  return operands_[std::min(i + 1, operands_.size() - 1)].evaluate(fields, refusal);
}

Value Evaluator::compute(std::span<const Value> fields, std::optional<Cause>& refusal) {
  const auto first = number(0, fields, refusal);
  bool is_null = !first;
  if (first) scratch_ = *first;
  if (first && expression_->operation == Operation::Round) {
    rescale(*first, static_cast<int>(expression_->index), rounding_of(conversions_), scratch_);
  }
  for (size_t i = 1; i < operands_.size() && !refusal; ++i) {
    const auto next = number(i, fields, refusal);
    is_null |= !next;
    if (is_null || !next) continue;
    auto result =
        calculate(scratch_, expression_->text[0], *next, is_integer(expression_->type.kind));
    if (!result || !is_decimal(*result)) {
      const auto* sqlstate = result ? "22003" : "22012";
      refusal = {"", sqlstate, pg::error_code(sqlstate),
                 result ? "numeric overflow" : "division by zero"};
      return std::nullopt;
    }
    scratch_ = std::move(*result);
  }
  return is_null ? Value() : Value(scratch_);
}

Value Evaluator::check(std::string_view text, std::optional<Cause>& refusal) {
  const auto& type = expression_->type;
  if (!converter_) return text;
  const auto value = converter_->prepare(text);
  if (!value) return value;
  text = *value;
  if (expression_->index == exact_check && conversions_.is_teradata && is_number(type.kind) &&
      remove_number_marks(*value, scratch_)) {
    text = scratch_;
  }
  std::span<char> bytes;
  const auto verdict = converter_->encode(text, encoded_, bytes);
  if (verdict != Verdict::Ok && verdict != Verdict::AskServer) {
    refusal = converter_->explain(verdict, *value);
    refusal->field = expression_->text;
  }
  const bool limited = type.kind == TypeKind::Text && type.modifier >= 0;
  return limited ? first_characters(text, type.modifier - 4) : text;
}

Value Evaluator::reformat(std::string_view text, std::optional<Cause>& refusal) {
  text = trim(text);
  const bool is_numeric = is_number(expression_->type.kind);
  if (text.empty()) return is_numeric ? blank_number() : Value();
  if (format_ && format_->rewrite(text, scratch_)) return {scratch_};
  // The implied point of 99V99 holds for 0425- too, which would otherwise pass on as -425.
  if (std::string plain; format_ && is_numeric && conversions_.is_teradata &&
                         remove_number_marks(text, plain) && format_->rewrite(plain, scratch_)) {
    return {scratch_};
  }
  if (expression_->operation == Operation::Format) {
    refusal = explain(Verdict::Invalid, expression_->type, text);
    refusal->message =
        fmt::format("{} does not match FORMAT '{}'", show_value(text), expression_->text);
  }
  return text;
}

}  // namespace convoy
