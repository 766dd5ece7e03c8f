#include "coordinator/sql/bind/titles.h"

#include <fmt/core.h>

#include <array>

#include "common/pg/quote.h"
#include "coordinator/sql/emit/display.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

constexpr size_t longest_default_title = 60;

using Spelling = std::pair<std::string_view, std::string_view>;

// clang-format off
constexpr auto session_values = std::to_array<Spelling>({
    {"DATE", "Date"}, {"CURRENT_DATE", "Date"}, {"TIME", "Time"}, {"CURRENT_TIME", "Current Time(0)"},
    {"CURRENT_TIMESTAMP", "Current TimeStamp(6)"}, {"USER", "User"}, {"CURRENT_USER", "Current_User"},
    {"SESSION", "Session"}, {"DATABASE", "Database"}});
constexpr auto function_names = std::to_array<Spelling>({
    {"COUNT", "Count"}, {"SUM", "Sum"}, {"MIN", "Minimum"}, {"MINIMUM", "Minimum"}, {"MAX", "Maximum"},
    {"MAXIMUM", "Maximum"}, {"AVG", "Average"}, {"AVE", "Average"}, {"AVERAGE", "Average"},
    {"UPPER", "Upper"}, {"LOWER", "Lower"}, {"SUBSTR", "Substr"}, {"ABS", "Abs"},
    {"ZEROIFNULL", "ZeroIfNull"}, {"NULLIFZERO", "NullIfZero"}, {"CURRENT_TIME", "Current Time"},
    {"CURRENT_TIMESTAMP", "Current TimeStamp"}});
// clang-format on

constexpr std::string_view case_title = "<CASE  expression>";

std::string respelled(const std::string& word, std::span<const Spelling> spellings) {
  for (const auto& [written, shown] : spellings) {
    if (same_word(word, written)) return std::string(shown);
  }
  return word;
}

// In a || b (TITLE 'x'), the phrase follows b and is meant for the whole.
std::optional<std::string> written_title(const Expression& value) {
  if (value.kind == Kind::Cast && value.spec->title) return value.spec->title;
  const bool passes_on =
      value.kind == Kind::Cast || value.kind == Kind::Concat || value.kind == Kind::Arithmetic;
  return passes_on ? written_title(value.operands.back()) : std::nullopt;
}

std::string call_title(const Expression& call) {
  const auto& name = call.path.back();
  if (is_one_of(name, {"COALESCE", "NULLIF"})) return std::string(case_title);
  std::vector<std::string> arguments;
  for (const auto& each : call.operands) arguments.push_back(default_title(each));
  const auto list = join(arguments, ",");
  if (name == "BTRIM") return fmt::format("Trim(BOTH FROM {})", list);
  const bool is_distinct = call.options && call.options->is_distinct;
  return fmt::format("{}({})", respelled(name, function_names),
                     is_distinct ? fmt::format("Distinct({})", list) : list);
}

std::string operation_title(const Expression& value) {
  auto title = default_title(value.operands[0]);
  if (value.operands.size() == 1) return fmt::format("{}({})", value.text, title);
  const auto sign = value.kind == Kind::Concat       ? "||"
                    : value.kind == Kind::Difference ? "-"
                    : value.text == "%"              ? " MOD "
                    : value.text == "^"              ? "**"
                                                     : value.text;
  title.insert(0, value.operands.size() - 1, '(');
  for (const auto& each : std::span(value.operands).subspan(1)) {
    title += sign + default_title(each) + ')';
  }
  return title;
}

// The most digits of the decimals that it is computed from.
int32_t operand_digits(const Bound& value) {
  const bool is_declared =
      value.operands.empty() ||
      (value.is(Bound::Kind::Convert) && value.conversion.cause == Conversion::Cause::Cast);
  if (is_declared) return value.type.is(Type::Kind::Decimal) ? value.type.length : 0;
  int32_t digits = 0;
  for (const auto& operand : value.operands) digits = std::max(digits, operand_digits(operand));
  return digits;
}

size_t text_width(const Bound& value) {
  if (const size_t own = display_width(value.type); own > 0) return own;
  const auto& operands = value.operands;
  if (value.is(Bound::Kind::Convert) && !operands[0].type.is_text()) {
    auto type = operands[0].type;
    type.format = value.conversion.format;
    const size_t computed = type.format.empty() ? computed_width(operands[0]) : 0;
    return computed > 0 ? computed : display_width(type);
  }
  if (value.is(Bound::Kind::Convert) || value.operation == Operation::TrimLeading ||
      value.operation == Operation::TrimTrailing || value.text.starts_with("substr(") ||
      value.text.starts_with("upper($1") || value.text.starts_with("lower($1")) {
    return operands.empty() || !operands[0].type.is_text() ? 0 : text_width(operands[0]);
  }
  const bool is_sum = value.operation == Operation::Concat;
  if (!is_sum && !value.is(Bound::Kind::Choice)) return 0;
  size_t width = 0;
  for (const auto& each : operands) {
    if (!each.type.is_text() || each.is(Bound::Kind::Key) || each.is(Bound::Kind::Null)) continue;
    const size_t own = text_width(each);
    if (own == 0) return 0;
    width = is_sum ? width + own : std::max(width, own);
  }
  return width;
}

}  // namespace

std::string default_title(const Expression& value) {
  switch (value.kind) {
    case Kind::Null: return "Null";
    case Kind::Number:
    case Kind::Literal:
    case Kind::Field: return value.text;
    case Kind::String: return pg::quote_literal(value.text);
    case Kind::Name:
      return value.is_quoted || value.path.size() > 1 ? value.path.back()
                                                      : respelled(value.path[0], session_values);
    case Kind::Star: return "*";
    case Kind::Arithmetic:
    case Kind::Concat:
    case Kind::Difference: return operation_title(value);
    case Kind::Case:
    case Kind::SimpleCase: return std::string(case_title);
    case Kind::Cast: return default_title(value.operands[0]);
    case Kind::Call: return call_title(value);
    case Kind::Subquery:
      if (const auto& items = value.query->select.items; !items.empty())
        return title_of(items[0], {});
      [[fallthrough]];
    default: return "<expression>";
  }
}

std::string title_of(const SelectItem& item, const std::optional<std::string>& column_title) {
  if (auto title = written_title(item.value)) return std::move(*title);
  if (!item.alias.empty()) return item.alias;
  if (column_title) return *column_title;
  return std::string(first_characters(default_title(item.value), longest_default_title));
}

size_t computed_width(const Bound& value) {
  const auto& type = value.type;
  if (type.is_text()) return text_width(value);
  if (!type.is(Type::Kind::Decimal) || !type.has_fixed_point() || !type.format.empty()) return 0;
  const int32_t needed = operand_digits(value);
  const int32_t digits = needed <= 15 ? 15 : needed <= 18 ? 18 : type.length;
  return std::min(digits, type.length) + 2;
}

}  // namespace convoy::sql
