#include "coordinator/sql/date_literals.h"

#include <regex>

#include "common/formats/format_phrase.h"
#include "common/pg/quote.h"

namespace convoy::sql {

bool is_unclear_date(const Node& node) {
  static const std::regex pattern{std::string(unclear_date)};
  const auto text = node.string_value();
  // Matching recurses for each character.
  return text && std::regex_match(std::string(trim(*text).substr(0, 64)), pattern);
}

Error unclear_date_error(const Node& literal) {
  return {literal.byte_offset,
          "the order of day, month and year in " + literal.text + " is not known",
          "write the date as YYYY-MM-DD, or cast it with a FORMAT"};
}

void read_by_format(Node& literal, const std::string& format, TypeKind kind) {
  const auto text = literal.string_value();
  if (!text || format.empty() || !is_temporal(kind)) return;
  if (!literal.is_teradata && !is_unclear_date(literal)) return;
  std::string plain;
  if (InputFormat(format, kind).rewrite(trim(*text), plain)) {
    literal.text = pg::quote_literal(plain);
  }
}

}  // namespace convoy::sql
