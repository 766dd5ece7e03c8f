#include "coordinator/sql/emit/postgres.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"
#include "coordinator/sql/emit/fragment.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

using Kind = Bound::Kind;

// Formulas that repeat an operand multiply its size each time that they are nested.
constexpr size_t most_repeated_bytes = 4000;
constexpr size_t longest_text = size_t{32} << 20;

// Calls `text` for what stands between the places, and `place` for each, with its operand's index.
template <class Text, class Place>
void scan(std::string_view pattern, Text text, Place place) {
  for (size_t at = pattern.find('$'); at != std::string_view::npos && at + 1 < pattern.size();
       at = pattern.find('$')) {
    const size_t end = std::min(pattern.find_first_not_of("0123456789", at + 1), pattern.size());
    text(pattern.substr(0, end == at + 1 ? end : at));
    if (end > at + 1) {
      place(
          static_cast<size_t>(parse_integer(pattern.substr(at + 1, end - at - 1)).value_or(0) - 1));
    }
    pattern.remove_prefix(end == at + 1 && pattern[end] == '$' ? end + 1 : end);
  }
  text(pattern);
}

std::string constant(const Bound& value) {
  const auto& type = value.type;
  if (value.is(Kind::Null)) {
    return type.is_known() ? fmt::format("CAST(NULL AS {})", type.sql()) : "NULL";
  }
  if (type.is(Type::Kind::Varchar)) return pg::quote_literal(value.text);
  if (type.is(Type::Kind::Boolean)) return value.text;
  // The fields of an interval say how its text is read, and a cast would read it first.
  if (type.is(Type::Kind::Interval)) {
    return fmt::format("(INTERVAL {}{})", pg::quote_literal(value.text), type.name.substr(8));
  }
  const bool is_plain = (type.is(Type::Kind::Integer) && type.bytes == 4) ||
                        (type.is(Type::Kind::Decimal) && value.text.find('.') != std::string::npos);
  if (is_plain) return value.text.starts_with('-') ? '(' + value.text + ')' : value.text;
  return fmt::format("CAST({} AS {})", pg::quote_literal(value.text), type.sql());
}

Fragment emit(const Bound& node) {
  std::vector<Fragment> operands;
  operands.reserve(node.operands.size());
  // An aggregate's operands are evaluated inside it, so they cannot be moved out into a subquery.
  const bool is_tied = node.is(Kind::Aggregate) || node.is(Kind::Window);
  for (const auto& operand : node.operands) {
    operands.emplace_back(emit(operand)).is_tied_to_query |= is_tied;
  }
  Fragment made("");
  switch (node.kind) {
    case Kind::Text:
    case Kind::Column: made.text = node.text; break;
    case Kind::Null:
    case Kind::Literal: made.text = constant(node); break;
    case Kind::Field: made.text = print(Tokens{{Token::Kind::Field, node.text}}); break;
    case Kind::Key: made.text = pg::comparable(operands[0].text, node.type.equality); break;
    case Kind::Convert:
      try {
        made = converted(operands[0], node.operands[0].type, node.type, node.conversion);
      } catch (const Error&) {
        throw;
      } catch (const Failure& failure) {
        throw Error(node.at, failure);
      }
      break;
    default: made = fill(node.text, operands);
  }
  made.is_volatile = node.is_volatile;
  made.is_tied_to_query =
      node.has_aggregate || node.windows > 0 || (!node.type.is_known() && !node.is(Kind::Column));
  made.anchor = node.anchor;
  made.at = node.at;
  return made;
}

}  // namespace

Fragment fill(std::string_view pattern, const std::vector<Fragment>& operands) {
  std::vector<size_t> uses(operands.size());
  scan(
      pattern, [](std::string_view) {}, [&](size_t place) { ++uses.at(place); });
  Fragment made("");
  for (const auto& operand : operands) {
    made.is_volatile |= operand.is_volatile;
    made.is_tied_to_query |= operand.is_tied_to_query;
    if (made.anchor.empty()) made.anchor = operand.anchor;
    if (made.at == 0) made.at = operand.at;
  }
  std::vector<std::string> named;
  const auto is_named = [&](size_t i) {
    return !made.is_tied_to_query && uses[i] > 1 &&
           (operands[i].is_volatile ||
            operands[i].text.size() * (uses[i] - 1) > most_repeated_bytes);
  };
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_named(i)) named.push_back(fmt::format("{} AS convoy_once_{}", operands[i].text, i + 1));
  }
  scan(
      pattern, [&](std::string_view text) { made.text += text; },
      [&](size_t place) {
        made.text +=
            is_named(place) ? fmt::format("convoy_once_{}", place + 1) : operands[place].text;
        if (made.text.size() > longest_text) {
          throw Error(made.at, "this expression grows too large when it is compiled",
                      "compute a part of it in a derived table");
        }
      });
  if (named.empty()) return made;
  // A subquery that uses nothing of its row would be evaluated once for all rows.
  if (!made.anchor.empty()) named.push_back(made.anchor + " IS NULL");
  made.text =
      fmt::format("(SELECT {} FROM (SELECT {} OFFSET 0) AS convoy_once)", made.text, join(named));
  return made;
}

std::string to_postgres(const Bound& tree) { return emit(tree).text; }

}  // namespace convoy::sql
