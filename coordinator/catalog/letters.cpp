#include "coordinator/catalog/letters.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy::catalog {
namespace {

// The places in which some locale changes a letter by its neighbours: a Greek sigma at the end of a
// word, Greek accents, and the Lithuanian and Turkish dots.
constexpr const char* contexts = "\u0391\u03A3 \u03AC\u03B9 \u03AE i\u0307 I\u0307 I\u0300";

}  // namespace

bool Letters::provide_for(const Expression& expression) {
  const auto operation = expression.operation;
  const bool sorts_text = operation == Operation::Compare &&
                          expression.type.kind == TypeKind::Text && expression.text != "=" &&
                          expression.text != "<>";
  const bool depends = sorts_text || operation == Operation::Upper || operation == Operation::Lower;
  return (!depends || has(operation)) &&
         std::ranges::all_of(expression.operands,
                             [&](const Expression& operand) { return provide_for(operand); });
}

bool Letters::has(Operation operation) {
  if (const auto found = answers_.find(operation); found != answers_.end()) return found->second;
  // A worker's text is UTF-8, whose bytes sort otherwise than those of most encodings.
  return answers_[operation] =
             operation == Operation::Compare
                 ? session_->run("SELECT getdatabaseencoding() = 'UTF8'").front().flag(0)
                 : has(Operation::Compare) &&
                       (operation == Operation::Upper ? read_case("upper", cases_->upper)
                                                      : read_case("lower", cases_->lower));
}

bool Letters::read_case(const std::string& function, LetterCase& letter_case) {
  const auto facts = session_->run(
      fmt::format(
          "SELECT {0}('iI') IN ('II', 'ii') AND {0}($1::text) = string_agg({0}(c), '' ORDER "
          "BY n), {0}(chr(233) || chr(201)) = chr(233) || chr(201) "
          "FROM string_to_table($1::text, NULL) WITH ORDINALITY AS letters (c, n)",
          function),
      {std::string(contexts)});
  if (!facts.front().flag(0)) return false;
  if (facts.front().flag(1)) return true;  // It knows only ASCII.
  // The gaps are ideographs, syllables and the like, which have no case.
  letter_case = {};
  for (const auto& row : session_->run(fmt::format(
           "SELECT chr(n), {0}(chr(n)) FROM (VALUES (128, 12287), (40960, 44031), (63744, 73727), "
           "(92928, 94207), (114688, 131071)) AS ranges (low, high), generate_series(low, high) AS "
           "n "
           "WHERE {0}(chr(n)) <> chr(n) ORDER BY n",
           function))) {
    auto& letter = letter_case.letters.emplace_back();
    for (const char c : row.text(0)) letter = letter << 8 | static_cast<unsigned char>(c);
    letter_case.results.push_back(row.text(1));
  }
  return true;
}

}  // namespace convoy::catalog
