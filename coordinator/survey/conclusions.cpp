#include "coordinator/survey/conclusions.h"

#include <fmt/core.h>

#include "common/formats/spelling.h"
#include "coordinator/survey/question.h"

namespace convoy::survey {
namespace {

using enum Evidence::Sign;
using Interest = Evidence::Interest;
using Sign = Evidence::Sign;

// Values of the other spelling are bad rows if they are this rare.
constexpr int64_t one_stray_in = 20;

class Judge {
 public:
  Judge(const Evidence& evidence, const Circumstances& circumstances)
      : seen_(&evidence), column_(&circumstances) {}

  Spelling of_numbers() const {
    const auto& seen = *seen_;
    const auto by_points = seen[FancyNumber] > 0 ? Spelling::DecimalPoint : Spelling::Plain;
    if (column_->declared) {
      return column_->declared == Spelling::DecimalPoint ? by_points : *column_->declared;
    }
    const auto ask = [&](const std::string& problem) {
      return question(problem, "--decimal-mark",
                      {{".", "1,234 is a thousand and more, and 1.234 a little over one"},
                       {",", "1.234 is a thousand and more, and 1,234 a little over one"}});
    };
    if (seen[PointOnly] + seen[CommaOnly] > 0) {
      const auto winner = prevailing(PointOnly, CommaOnly, seen[OpenPoint] + seen[OpenComma] > 0);
      if (!winner) throw ask(clash(PointOnly, CommaOnly));
      return winner == PointOnly ? by_points : Spelling::DecimalComma;
    }
    const bool doubts_points = column_->may_have_thousands_points || is_integer(column_->type.kind);
    if (seen[OpenComma] > 0 || (seen[OpenPoint] > 0 && doubts_points)) {
      throw ask(at(seen[OpenComma] > 0 ? OpenComma : OpenPoint,
                   "may have a decimal mark or a thousands mark, and no other value tells which"));
    }
    return by_points;
  }

  Spelling of_dates() const {
    const auto& seen = *seen_;
    if (column_->declared) return *column_->declared;
    const auto ask = [&](const std::string& problem, const std::vector<Choice>& choices) {
      return question(problem, "--date-format", choices);
    };
    if (seen[ShortYear] * one_stray_in > seen[Date]) {
      throw ask(at(ShortYear, "has a year of two digits"),
                {{"DD/MM/YY", "the day comes first; the years 00 to 68 are 2000 to 2068"},
                 {"MM/DD/YY", "the month comes first"},
                 {"YY/MM/DD", "the year comes first"}});
    }
    if (seen[Serial] * 2 > seen[Date]) {
      throw ask(at(Serial, "is a number, and not a date"),
                {{"serial", "it counts days as Excel does: 45366 is 2024-03-15"}});
    }
    const std::vector<Choice> orders{{"DD/MM/YYYY", "the day comes first"},
                                     {"MM/DD/YYYY", "the month comes first"}};
    if (seen[DayFirstOnly] + seen[MonthFirstOnly] > 0) {
      const auto winner = prevailing(DayFirstOnly, MonthFirstOnly, seen[OpenOrder] > 0);
      if (!winner) throw ask(clash(DayFirstOnly, MonthFirstOnly), orders);
      return winner == DayFirstOnly ? Spelling::DayFirst : Spelling::MonthFirst;
    }
    if (seen[OpenOrder] > 0) {
      throw ask(
          at(OpenOrder, "may start with its day or its month, and no other value tells which"),
          orders);
    }
    return seen[FancyDate] > 0 ? Spelling::DayFirst : Spelling::Plain;
  }

 private:
  using Choice = std::pair<std::string, std::string>;

  // The values of the loser are rejected, so only those that both would read are at risk.
  std::optional<Sign> prevailing(Sign one, Sign other, bool has_open_values) const {
    const auto& seen = *seen_;
    if (seen[one] < seen[other]) std::swap(one, other);
    const bool is_clear = seen[other] * (has_open_values ? one_stray_in : 2) <= seen[one];
    return is_clear && !seen.files_disagree() ? std::optional(one) : std::nullopt;
  }

  std::string at(Sign sign, std::string_view problem) const {
    const auto& [place, value] = seen_->example(sign);
    return fmt::format("{}: column {}: {} {}", place, column_->column, value, problem);
  }

  std::string clash(Sign one, Sign other) const {
    const auto& [place, value] = seen_->example(other);
    return at(one, fmt::format("is written one way, and {} at {} another{}", value, place,
                               seen_->files_disagree() ? "; load such files separately" : ""));
  }

  OpenQuestion question(const std::string& problem, const std::string& option,
                        const std::vector<Choice>& choices) const {
    std::vector<OpenQuestion::Answer> answers;
    for (const auto& [value, meaning] : choices) {
      answers.push_back(
          {option, column_->is_alone ? value : column_->column + "=" + value, meaning});
    }
    return {problem, std::move(answers)};
  }

  const Evidence* seen_;
  const Circumstances* column_;
};

ValueType number_type(const Evidence& seen) {
  const bool has_decimals = seen[PointOnly] + seen[CommaOnly] + seen[SureExponent] > 0;
  if (seen[Code] > 0 || seen[PlainNumber] == 0 || (seen[BareExponent] > 0 && !has_decimals) ||
      (seen[PointOnly] > 0 && seen[CommaOnly] > 0)) {
    return SchemaField().type;
  }
  // Whether 1,234 is whole is not settled yet.
  return seen[Fraction] + seen[OpenComma] > 0 ? ValueType{TypeKind::Numeric, -1, "numeric"}
                                              : ValueType{TypeKind::Int8, -1, "bigint"};
}

ValueType date_type(const Evidence& seen) {
  const bool is_mixed = (seen[DayFirstOnly] > 0 && seen[MonthFirstOnly] > 0) ||
                        (seen[ShortYear] > 0 && seen[ShortYear] * one_stray_in <= seen[Date]);
  if (is_mixed || (seen[Zone] > 0 && seen[Zone] < seen[Date])) return SchemaField().type;
  if (seen[Zone] > 0) return {TypeKind::TimestampTz, -1, "timestamptz"};
  return seen[TimeOfDay] > 0 ? ValueType{TypeKind::Timestamp, -1, "timestamp"}
                             : ValueType{TypeKind::Date, -1, "date"};
}

}  // namespace

Interest interest_in(const ValueType& type) {
  if (is_number(type.kind) || type.name == "money") return Interest::Numbers;
  return is_temporal(type.kind) && type.kind != TypeKind::Time ? Interest::Dates : Interest::None;
}

ValueType type_for(const Evidence& seen) {
  if (seen[JsonArray] + seen[JsonObject] > 0) return {TypeKind::Other, -1, "jsonb"};
  if (seen.are_all(Date)) return date_type(seen);
  if (seen.are_all(Time)) return {TypeKind::Time, -1, "time"};
  if (seen.are_all(Uuid)) return {TypeKind::Uuid, -1, "uuid"};
  if (seen[JsonString] > 0) return SchemaField().type;
  if (seen.are_all(Number)) return number_type(seen);
  if (seen.are_all(Boolean) || (seen.are_all(Letter) && seen[LetterT] > 0)) {
    return {TypeKind::Bool, -1, "boolean"};
  }
  return SchemaField().type;
}

Spelling spelling_for(const Evidence& evidence, const Circumstances& circumstances) {
  if (circumstances.type.name.ends_with("[]") && evidence[JsonArray] > 0) {
    return Spelling::JsonArray;
  }
  if (circumstances.has_own_format && !circumstances.declared) return Spelling::Plain;
  const Judge judge(evidence, circumstances);
  switch (interest_in(circumstances.type)) {
    case Interest::Numbers: return judge.of_numbers();
    case Interest::Dates: return judge.of_dates();
    default: return Spelling::Plain;
  }
}

}  // namespace convoy::survey
