// The patterns that a worker can compute. The binder marks each with an Operation.
#include <algorithm>

#include "common/batch/exact.h"
#include "common/text.h"
#include "coordinator/sql/emit/worker_parts.h"

namespace convoy::sql::worker {
namespace {

// Some operations compute an operand more than once, which would multiply as they are nested.
constexpr size_t largest_repeated = 40;
// A worker tries one after the other, and the server has a hash table.
constexpr size_t longest_list = 200;

bool is_null(const Bound& node) { return node.is(Kind::Null) || node.type.is(Family::Null); }
bool is_double(const Type& type) { return type.is(Family::Float) && type.bytes == 8; }
bool is_local_moment(const Type& type) {
  return type.is(Family::Date) || type.is(Family::Timestamp);
}

size_t size_of(const Code& code) {
  size_t size = 1;
  for (const auto& operand : code.operands) size += size_of(operand);
  return size;
}

// Nothing if an operand is nothing.
Result make(Operation operation, const std::vector<Result>& operands, std::string text = {},
            ValueType type = {}) {
  Code code{.operation = operation, .text = std::move(text), .type = std::move(type)};
  for (const auto& operand : operands) {
    if (!operand) return std::nullopt;
    code.operands.push_back(*operand);
  }
  return code;
}

template <class Emit>
std::vector<Result> each(const Bounds& nodes, Emit emit_one) {
  std::vector<Result> results;
  for (const auto& node : nodes) results.push_back(emit_one(node));
  return results;
}

Result repeated(Result code) {
  return code && size_of(*code) <= largest_repeated ? std::move(code) : std::nullopt;
}

Result cast(const Result& code, const Type& type) {
  return make(Operation::Cast, {code}, "", type.value_type());
}

Result rounding(Result code, int64_t decimals, Rounding how) {
  if (code) code->length = decimals;
  if (code) code->index = static_cast<int64_t>(how);
  return code;
}

// As the server takes it where text is wanted: a CHAR loses its padding.
Result text_of(const Bound& node) {
  if (!node.type.is_text() && !is_null(node)) return std::nullopt;
  return node.type.is(Family::Char) ? make(Operation::TrimTrailing, {value_of(node)}, " ")
                                    : value_of(node);
}

Result exact_of(const Bound& node) {
  return node.type.is_exact_number() || is_null(node) ? value_of(node) : std::nullopt;
}

Result double_of(const Bound& node) {
  return is_double(node.type) ? value_of(node) : cast(exact_of(node), Type::floating());
}

Result integer_of(const Bound& node) {
  return node.type.is(Family::Integer) && node.type.bytes <= 4 ? value_of(node) : std::nullopt;
}

Result timestamp_of(const Bound& node) {
  if (node.type.is(Family::Date)) return cast(value_of(node), {Family::Timestamp});
  return node.type.is(Family::Timestamp) ? value_of(node) : std::nullopt;
}

Result condition_of(const Bound& node) {
  return node.type.is(Family::Boolean) || is_null(node) ? value_of(node) : std::nullopt;
}

// The sides of a comparison, which the binder has aligned.
class Sides {
 public:
  explicit Sides(const std::vector<const Bound*>& sides) {
    const auto all = [&](auto test) {
      return std::ranges::all_of(sides,
                                 [&](const Bound* side) { return is_null(*side) || test(*side); });
    };
    const auto are = [&](Family family) {
      return all([&](const Bound& side) { return side.type.is(family); });
    };
    if (all([](const Bound& side) { return side.type.is_exact_number(); })) {
      type_.kind = TypeKind::Numeric;
    } else if (all([](const Bound& side) { return side.type.is_number(); })) {
      type_.kind = TypeKind::Float8;
    } else if (are(Family::Date) || are(Family::Timestamp)) {
      type_.kind = TypeKind::Timestamp;
    } else if (are(Family::Varchar)) {
      type_.kind = TypeKind::Text;
      has_order_ = all([](const Bound& side) { return side.is(Kind::Key); });
    }
  }

  Result code_of(const Bound& side) const {
    if (type_.kind == TypeKind::Other) return std::nullopt;
    if (type_.kind == TypeKind::Float8) return double_of(side);
    if (!side.is(Kind::Key)) return value_of(side);
    const auto& text = side.operands[0];
    const auto trimmed = make(Operation::TrimTrailing, {value_of(text)}, " ");
    return side.type.equality == Equality::IgnoresCase ? make(Operation::Upper, {trimmed})
                                                       : trimmed;
  }

  Result compare(const std::vector<Result>& codes, const std::string& sign) const {
    // Only a key is sorted by its bytes, and other text by its collation.
    const bool is_known =
        is_one_of(sign, {"=", "<>"}) || (has_order_ && is_one_of(sign, {"<", "<=", ">", ">="}));
    return is_known ? make(Operation::Compare, codes, sign, type_) : std::nullopt;
  }

 private:
  ValueType type_;
  bool has_order_ = true;
};

std::vector<const Bound*> pointers_to(const Bounds& nodes) {
  std::vector<const Bound*> pointers;
  for (const auto& node : nodes) pointers.push_back(&node);
  return pointers;
}

Result compare(const Bound& node) {
  const bool is_list = node.sign == "IN";
  auto all = pointers_to(is_list ? node.operands[1].operands : node.operands);
  if (is_list) all.insert(all.begin(), node.operands.data());
  if (all.size() > longest_list) return std::nullopt;
  const Sides sides(all);
  std::vector<Result> codes;
  for (const auto* side : all) {
    const auto& code = codes.emplace_back(sides.code_of(*side));
    // The server may or may not get to an item that it would refuse.
    if (!code || (is_list && side != all[0] && side->has_fields && may_refuse(*code))) {
      return std::nullopt;
    }
  }
  if (node.sign != "BETWEEN") return sides.compare(codes, is_list ? "=" : node.sign);
  const auto value = repeated(codes[0]);
  return make(Operation::And,
              {sides.compare({value, codes[1]}, ">="), sides.compare({value, codes[2]}, "<=")});
}

// The server refuses a pattern that ends in its escape, but only if a match gets that far.
Result like(const Bound& node) {
  const auto* pattern = &node.operands[1];
  if (pattern->operation == Operation::Upper) pattern = pattern->operands.data();
  const auto& escape = node.sign;
  if (!escape.empty() &&
      (!pattern->is(Kind::Literal) || upper(pattern->text).ends_with(upper(escape)))) {
    return std::nullopt;
  }
  if (node.operands[0].type.is(Family::Char)) return std::nullopt;
  return make(Operation::Like, each(node.operands, text_of), escape);
}

Result calculate(const Bound& node) {
  const bool is_float = is_double(node.type);
  if (!is_float && !node.type.is_exact_number()) return std::nullopt;
  auto operands = each(node.operands, is_float ? double_of : exact_of);
  const ValueType type{is_float ? TypeKind::Float8 : TypeKind::Numeric};
  if (node.operation == Operation::Abs) return make(Operation::Abs, operands, "", type);
  auto sign = node.sign;
  if (operands.size() == 1) {
    operands.push_back(cast(literal_of(sign + '1'), is_float ? node.type : Type::integer()));
    sign = "*";
  }
  if (sign == "/" && !is_float) {
    auto quotient = make(Operation::Divide, operands);
    return node.type.is(Family::Integer)
               ? rounding(std::move(quotient), 0, Rounding::TowardsZero)
               : rounding(std::move(quotient), servers_decimals, Rounding::HalfAwayFromZero);
  }
  if (!is_one_of(sign, {"+", "-", "*", is_float ? "/" : "%"})) return std::nullopt;
  return make(Operation::Calculate, operands, sign, type);
}

std::optional<int64_t> count_of(const Bound& node) {
  const auto number = node.is(Kind::Literal) ? parse_integer(node.text) : std::nullopt;
  return number && *number >= 0 && *number <= 1 << 30 ? number : std::nullopt;
}

Result round_number(const Bound& node) {
  const auto decimals = node.operands.size() == 1 ? 0 : count_of(node.operands[1]);
  if (!decimals || *decimals > 38) return std::nullopt;
  return rounding(make(Operation::Round, {exact_of(node.operands[0])}), *decimals,
                  node.sign == "ROUND"   ? Rounding::HalfAwayFromZero
                  : node.sign == "TRUNC" ? Rounding::TowardsZero
                  : node.sign == "FLOOR" ? Rounding::Down
                                         : Rounding::Up);
}

// One of the values between which `node` chooses.
Result choice_of(const Bound& node, const Bound& operand) {
  if (node.type.is(Family::Varchar)) return text_of(operand);
  const bool is_alike = operand.type.kind == node.type.kind || is_null(operand) ||
                        (operand.type.is_exact_number() && node.type.is(Family::Decimal));
  // Of other types, a worker cannot tell what the server would read as NULL or refuse.
  const bool is_native = node.type.is_text() || node.type.is_number() || node.type.is_temporal();
  const bool widens_float = node.type.is(Family::Float) && operand.type.is(Family::Float) &&
                            node.type.bytes != operand.type.bytes;
  return is_alike && is_native && !widens_float ? value_of(operand) : std::nullopt;
}

Result null_if(const Bound& node) {
  const Sides sides(pointers_to(node.operands));
  const auto value = repeated(sides.code_of(node.operands[0]));
  return make(Operation::Case, {sides.compare({value, sides.code_of(node.operands[1])}, "="),
                                Code(), choice_of(node, node.operands[0])});
}

Result choose(const Bound& node) {
  if (node.sign == "NULLIF") return null_if(node);
  const auto& operands = node.operands;
  const size_t first = node.sign == "=" ? 1 : 0;  // CASE x WHEN has a value before the others.
  std::vector<const Bound*> compared{operands.data()};
  for (size_t i = 1; i + 1 < operands.size(); i += 2) compared.push_back(&operands[i]);
  const Sides sides(compared);
  const auto value = first == 0 ? std::nullopt : repeated(sides.code_of(operands[0]));
  std::vector<Result> codes;
  for (size_t i = first; i + 1 < operands.size(); i += 2) {
    codes.push_back(first == 0 ? condition_of(operands[i])
                               : sides.compare({value, sides.code_of(operands[i])}, "="));
    codes.push_back(choice_of(node, operands[i + 1]));
  }
  codes.push_back(choice_of(node, operands.back()));
  return make(Operation::Case, codes);
}

Result substring(const Bound& node) {
  const auto start = count_of(node.operands[1]);
  const auto length = node.operands.size() > 2 ? count_of(node.operands[2]) : -1;
  auto text = text_of(node.operands[0]);
  if (!start || !length || !text) return std::nullopt;
  return substring_of(std::move(*text), *start, *length);
}

// Of an interval that is a constant with one field.
Result add_interval(const Bound& node) {
  struct Unit {
    std::string_view type;
    Operation operation;
    int64_t size;
  };
  static constexpr auto units =
      std::to_array<Unit>({{"interval year", Operation::AddMonths, 12},
                           {"interval month", Operation::AddMonths, 1},
                           {"interval day", Operation::AddSeconds, 86'400},
                           {"interval hour", Operation::AddSeconds, 3600},
                           {"interval minute", Operation::AddSeconds, 60}});
  const auto& interval = node.operands[1];
  const auto* unit = std::ranges::find(units, interval.type.name, &Unit::type);
  const auto count = count_of(interval);
  if (unit == units.end() || !count) return std::nullopt;
  const auto amount = literal_of(std::to_string(*count * unit->size * (node.sign == "-" ? -1 : 1)));
  return make(unit->operation,
              {timestamp_of(node.operands[0]),
               cast(amount, Type::integer(unit->operation == Operation::AddMonths ? 10 : 19))});
}

Result add_days(const Bound& node) {
  auto days = integer_of(node.operands[1]);
  if (node.sign == "-") {
    days = make(Operation::Calculate, {literal_of("0"), days}, "-", {TypeKind::Numeric});
  }
  return make(Operation::AddDays, {value_of(node.operands[0]), days});
}

Result extract(const Bound& node) {
  const auto& moment = node.operands[0];
  const bool has_part =
      is_one_of(node.sign, {"year", "month", "day"})
          ? is_local_moment(moment.type)
          : is_one_of(node.sign, {"hour", "minute"}) && moment.type.is(Family::Timestamp);
  return has_part ? make(Operation::Extract, {value_of(moment)}, lower(node.sign)) : std::nullopt;
}

}  // namespace

Result operate(const Bound& node) {
  const auto& operands = node.operands;
  const auto operation = node.operation;
  switch (operation) {
    case Operation::Concat:
    case Operation::Replace:
    case Operation::Upper:
    case Operation::Lower:
    case Operation::Length: return make(operation, each(operands, text_of));
    case Operation::TrimLeading:
    case Operation::TrimTrailing: return make(operation, {text_of(operands[0])}, operands[1].text);
    case Operation::Substring: return substring(node);
    case Operation::Like: return like(node);
    case Operation::Coalesce:
      return make(operation,
                  each(operands, [&](const Bound& one) { return choice_of(node, one); }));
    case Operation::Case: return choose(node);
    case Operation::And:
    case Operation::Or:
    case Operation::Not: return make(operation, each(operands, condition_of));
    case Operation::IsNull: {
      const auto test = make(operation, {value_of(operands[0])});
      return node.sign == "NOT" ? make(Operation::Not, {test}) : test;
    }
    case Operation::Compare: return compare(node);
    case Operation::Calculate:
    case Operation::Abs: return calculate(node);
    case Operation::Round: return round_number(node);
    case Operation::Cast: {
      auto number = exact_of(operands[0]);
      return number ? checked_exactly(std::move(*number), node.type.value_type()) : number;
    }
    case Operation::AddDays: return add_days(node);
    case Operation::SubtractDates: return make(operation, each(operands, value_of));
    case Operation::AddMonths:
      return make(operation, {timestamp_of(operands[0]), integer_of(operands[1])});
    case Operation::AddSeconds: return add_interval(node);
    case Operation::Extract: return extract(node);
    default: return std::nullopt;
  }
}

}  // namespace convoy::sql::worker
