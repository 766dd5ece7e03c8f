#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "common/convert/spelling.h"
#include "common/take.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr std::string_view typographic_minus = "\u2212";
constexpr auto other_thousands_marks =
    std::to_array<std::string_view>({" ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"});

// Returns whether it was a minus, in any of its forms.
bool take_sign(std::string_view& text) {
  if (take(text, "-") || take(text, typographic_minus)) return true;
  const bool is_bracketed = text.starts_with('(') && text.ends_with(')');
  if (!is_bracketed && !text.ends_with('-')) {
    take(text, "+");
    return false;
  }
  text = text.substr(is_bracketed ? 1 : 0, text.size() - (is_bracketed ? 2 : 1));
  return true;
}

// The groups after the first. India has groups of two before the last.
bool take_groups(std::string_view& text, std::string_view usual_mark, std::string& plain) {
  auto mark = usual_mark;
  for (const auto other : other_thousands_marks) {
    if (text.starts_with(other)) mark = other;
  }
  size_t size = 3;
  while (take(text, mark)) {
    const auto group = take_while(text, is_digit);
    size = group.size();
    if (size != 3 && (size != 2 || mark != ",")) return false;
    plain += group;
  }
  return size == 3;
}

constexpr auto blanks = std::to_array<std::string_view>({" ", "\u00A0", "\u202F"});

constexpr auto currency_words = std::to_array<std::string_view>(
    {"AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "INR", "JPY",
     "NOK", "PLN", "SEK", "USD", "Ft",  "Kč",  "kr",  "kr.", "lei", "zł"});

// Where the first currency sign or % starts and ends.
std::pair<size_t, size_t> find_unit(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t end = 0; end < text.size();) {
    size_t start = end;
    UChar32 c = 0;
    U8_NEXT(bytes, end, text.size(), c);
    if (c != '%' && u_charType(c) != U_CURRENCY_SYMBOL) continue;
    // As in R$ and US$.
    while (c == '$' && start > 0 && end - start < 3 && text[start - 1] >= 'A' &&
           text[start - 1] <= 'Z') {
      --start;
    }
    return {start, end};
  }
  // Without a blank, letters and digits are more likely a code.
  for (const auto word : currency_words) {
    for (const auto blank : blanks) {
      if (text.starts_with(word) && text.substr(word.size()).starts_with(blank)) {
        return {0, word.size()};
      }
      const size_t start = text.size() - word.size();
      if (text.ends_with(word) && text.substr(0, start).ends_with(blank)) {
        return {start, text.size()};
      }
    }
  }
  return {};
}

}  // namespace

bool respell_number(std::string_view text, Spelling spelling, std::string& plain) {
  const bool has_comma = spelling == Spelling::DecimalComma;
  plain = take_sign(text) ? "-" : "";
  const auto first = take_while(text, is_digit);
  plain += first;
  if (!first.empty() && first.size() <= 3 && first[0] != '0' &&
      !take_groups(text, has_comma ? "." : ",", plain)) {
    return false;
  }
  std::string_view fraction;
  if (take(text, has_comma ? "," : ".")) {
    fraction = take_while(text, is_digit);
    plain.append(".").append(fraction);
  }
  if (first.empty() && fraction.empty()) return false;
  if (text.empty()) return true;
  plain += text;
  if (!take(text, "e") && !take(text, "E")) return false;
  if (!take(text, "-")) take(text, "+");
  return !take_while(text, is_digit).empty() && text.empty();
}

std::string_view take_unit(std::string_view text, std::string& number) {
  const auto [start, end] = find_unit(text);
  auto before = text.substr(0, start);
  auto after = text.substr(end);
  if (start == end ||
      std::ranges::any_of(before, is_digit) == std::ranges::any_of(after, is_digit)) {
    return {};
  }
  for (const auto blank : blanks) {
    while (before.ends_with(blank)) before.remove_suffix(blank.size());
    while (take(after, blank)) {
    }
  }
  number.assign(before).append(after);
  return text.substr(start, end - start);
}

}  // namespace convoy
