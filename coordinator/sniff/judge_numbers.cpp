#include <fmt/core.h>

#include "coordinator/sniff/judge.h"

namespace convoy::sniff {
namespace {

using enum Evidence::Sign;

constexpr Readings either_mark = by_point | by_comma;

// The marks that the column's own values leave possible.
Readings marks_of(const Evidence& seen) {
  const auto& votes = seen.marks();
  const Readings best = votes.best(either_mark);
  if (votes.total() == 0) return either_mark;
  // Millions are rare among thousands, and yet are written as those are.
  const bool has_millions = seen[Millions] > 1 &&
                            seen[Millions] == votes.only(best, either_mark & ~best) &&
                            votes.fitting(best) == votes.total();
  return has_millions ? best : votes.remaining(either_mark);
}

// The mark that the column shows to the others, if enough of its values have it.
Readings shown_by(const Case& field) {
  const auto& seen = *field.seen;
  const Readings own = marks_of(seen);
  const int64_t proofs = seen.marks().only(own, either_mark & ~own);
  return own != either_mark && (seen[Millions] > 1 || settle(proofs, seen[Number] - proofs)) ? own
                                                                                             : 0;
}

// 173.329 and 790: decimals would be all of one length, or of many. One number with a point among
// several without one shows nothing.
bool may_be_counts(const Evidence& seen) {
  const auto& votes = seen.marks();
  return seen[OpenComma] == 0 && seen[Hundreds] > 0 && seen[Thousands] == 0 &&
         votes.only(by_point, by_comma) == 0 &&
         votes.total() >= std::min<int64_t>(seen[Hundreds], 2);
}

class NumberJudge {
 public:
  NumberJudge(const std::vector<Case>& cases, const Dialect& dialect)
      : delimiter_(dialect.delimiter) {
    for (const auto& field : cases) {
      const Readings mark = shown_by(field);
      if (mark == by_point && point_ == nullptr) point_ = &field;
      commas_ += mark == by_comma ? 1 : 0;
      shows_comma_ |= mark == by_comma && !may_be_lists(field);
      has_counts_ |= may_be_counts(*field.seen);
      has_stray_comma_ |= field.seen->marks().only(by_comma, by_point) > 0;
    }
  }

  void judge(const Case& field) const {
    settle_unit(field);
    const auto& votes = field.seen->marks();
    const auto declared = field.target->declared.numbers;
    const Readings mark = declared ? (declared == Spelling::DecimalPoint ? by_point : by_comma)
                          : votes.total() == 0 ? either_mark
                                               : mark_of(field);
    if (mark == 0 || (!declared && field.gives_way(votes, mark))) return;
    if (mark == by_comma && votes.open(by_point, by_comma) > 0) {
      field.seen->note(Fraction, votes.first());
    }
    auto& spellings = field.reading->spellings;
    spellings = (mark & by_comma) != 0 ? bit_of(Spelling::DecimalComma) : 0;
    if ((mark & by_point) == 0) return;
    spellings |= bit_of(Spelling::DecimalPoint);
    if ((*field.seen)[FancyNumber] == 0) spellings |= bit_of(Spelling::Plain);
  }

 private:
  static void settle_unit(const Case& field) {
    const auto& seen = *field.seen;
    int64_t with_units = 0;
    for (const auto& [unit, tally] : seen.units()) with_units += tally[0];
    for (const auto& [unit, tally] : seen.units()) {
      if (tally[0] * 2 <= seen[Number] || (with_units - tally[0]) * 2 > tally[0]) continue;
      const auto is_hundredths = field.target->declared.is_hundredths;
      field.reading->notation = {.unit = unit,
                                 .is_hundredths = unit == "%" && is_hundredths.value_or(false)};
      if (unit != "%" || is_hundredths) return;
      field.ask(field.at(tally.first(), "is a percentage"), "--percent",
                {{"number", "12% is 12"}, {"fraction", "12% is 0.12"}});
      return;
    }
    if (seen.units().size() < 2 || with_units * 2 <= seen[Number]) return;
    field.ask(field.at(seen.units().begin()->second.first(),
                       fmt::format("is in one unit, and {} in another, so nothing was loaded",
                                   seen.units().rbegin()->second.first().value)),
              "", {});
  }

  // Decimals all have one length, or else none ends in a zero. The items of a list tend to rise.
  bool may_be_lists(const Case& field) const {
    const auto& seen = *field.seen;
    return delimiter_ == "," && seen[CommaAndDigit] > 0 &&
           (seen[CommaAndZero] > 0 || seen[CommaRising] == seen.marks().only(by_comma, by_point));
  }

  // Returns 0, for a field that has no reading.
  static Readings ask(const Case& field, std::string problem) {
    std::vector<Doubt::Choice> choices{
        {".", "1,234 is a thousand and more, and 1.234 a little over one",
         bit_of(Spelling::DecimalPoint)},
        {",", "1.234 is a thousand and more, and 1,234 a little over one",
         bit_of(Spelling::DecimalComma)}};
    const auto& votes = field.seen->marks();
    if (marks_of(*field.seen) == by_comma ||
        ((*field.seen)[FancyNumber] == 0 && votes.only(by_point, by_comma) == 0)) {
      std::swap(choices[0], choices[1]);
    }
    field.ask(std::move(problem), "--decimal-mark", std::move(choices));
    return 0;
  }

  Readings mark_of(const Case& field) const {
    const auto& votes = field.seen->marks();
    const Readings own = marks_of(*field.seen);
    if (own == by_comma) return comma_of(field);
    if (own == by_point) return by_point;
    if (field.gives_way(votes, votes.best(either_mark))) return 0;
    const bool is_conflict =
        votes.only(by_point, by_comma) > 0 && votes.only(by_comma, by_point) > 0;
    const auto& seen = *field.seen;
    const bool has_counts = may_be_counts(seen) || (has_counts_ && point_ == nullptr);
    if (!is_conflict && (point_ != nullptr ? !shows_comma_ && !has_counts : shows_comma_)) {
      return point_ != nullptr ? by_point : by_comma;
    }
    // A point is the usual mark, unless something in the file casts doubt on it.
    if (seen[OpenComma] == 0 && !has_counts && !has_stray_comma_ && delimiter_ != ";" &&
        !is_integer(field.type.kind) && field.reading->notation.unit != "€") {
      return by_point;
    }
    return ask(field, field.doubt_about(votes, either_mark,
                                        "may have a decimal mark or a thousands mark"));
  }

  // A comma between digits may also part the items of a list.
  Readings comma_of(const Case& field) const {
    auto& seen = *field.seen;
    const auto& example = seen.marks().first_only(by_comma, by_point);
    if (point_ != nullptr && shown_by(field) == 0) return by_point;
    if (point_ != nullptr && field.is_new()) {
      seen.note(Conflict, example);
      return 0;
    }
    if (point_ != nullptr) {
      const auto& [place, value] = point_->seen->marks().first_only(by_point, by_comma);
      return ask(field, field.at(example, fmt::format("has a decimal comma, and {} at {} a point",
                                                      value, place)));
    }
    if (field.is_new() && commas_ <= 1 && may_be_lists(field)) {
      field.ask(field.at(example, "may be a number or a list"), "--decimal-mark",
                {{",", "it is a number with a decimal comma", bit_of(Spelling::DecimalComma)}});
      return 0;
    }
    return by_comma;
  }

  std::string delimiter_;
  const Case* point_ = nullptr;  // The first column that shows decimal points.
  bool shows_comma_ = false;     // One of those is sure enough to speak for others.
  size_t commas_ = 0;            // The columns that show decimal commas.
  bool has_stray_comma_ = false;
  bool has_counts_ = false;
};

}  // namespace

void judge_numbers(const std::vector<Case>& cases, const Dialect& dialect) {
  const NumberJudge judge(cases, dialect);
  for (const auto& field : cases) judge.judge(field);
}

}  // namespace convoy::sniff
