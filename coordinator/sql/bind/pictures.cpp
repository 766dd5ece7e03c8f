#include "coordinator/sql/bind/pictures.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

// Of a run of letters and digits.
std::string postgres_elements(std::string word, size_t at) {
  if (is_one_of(word, {"TS", "DS", "DL", "TZR", "TZD", "YEAR", "SYEAR", "SYYYY"})) {
    throw unsupported(at, fmt::format("the element {} is not supported", upper(word)),
                      "spell out the parts, as in 'YYYY-MM-DD HH24:MI:SS'");
  }
  word = replace_all(replace_all(word, "RRRR", "YYYY"), "rrrr", "yyyy");
  if (upper(word).find("RR") != std::string::npos) {
    throw unsupported(at, "the year RR is not supported", "use YYYY or YY");
  }
  const size_t fraction = upper(word).find("FF");
  if (fraction == std::string::npos) return word;
  if (!is_digit(word[fraction + 2])) word.insert(fraction + 2, "6");
  if (word[fraction + 2] > '6') throw Error(at, "a fraction has at most six digits", "use FF6");
  if (fraction > 0 && to_lower(word[fraction - 1]) == 'x') word[fraction - 1] = '.';
  return word;
}

}  // namespace

std::string postgres_picture(const std::string& picture, size_t at) {
  std::string out;
  std::string word;
  bool is_quoted = false;
  for (const char c : picture) {
    if (!is_quoted && (is_letter(c) || is_digit(c))) {
      word += c;
      continue;
    }
    out += postgres_elements(std::exchange(word, {}), at) + c;
    is_quoted ^= c == '"';
  }
  return out + postgres_elements(word, at);
}

Bound read_number(Bound text, const Bound& picture) {
  const size_t at = picture.at;
  auto elements = upper(picture.is(Bound::Kind::Literal) ? picture.text : "");
  if (elements.starts_with("FM")) elements.erase(0, 2);
  if (elements.starts_with('S')) elements.erase(0, 1);
  if (elements.empty() || elements.find_first_not_of("90,G.D$") != std::string::npos) {
    throw Error(at,
                "TO_NUMBER is supported with a constant picture of 9, 0, G, D, $ and a leading S",
                "use CAST with a FORMAT");
  }
  const auto count_digits = [](std::string_view part) {
    return std::count_if(part.begin(), part.end(), is_digit);
  };
  const size_t point = std::min(elements.find_first_of(".D"), elements.size());
  std::string ignored = elements.find_first_of(",G") == std::string::npos ? "" : ",";
  if (elements.find('$') != std::string::npos) ignored += '$';
  const auto shape =
      fmt::format("^[-+]?(?=[.]?[0-9])[0-9]{{0,{}}}(?:[.][0-9]{{0,{}}})?$",
                  count_digits(elements.substr(0, point)), count_digits(elements.substr(point)));
  return pattern(fmt::format("CAST(substring(translate(btrim($1), '{}', '') FROM '{}') AS numeric)",
                             ignored, shape),
                 Type::decimal(), list_of(std::move(text)));
}

}  // namespace convoy::sql
