#include <fmt/core.h>

#include <algorithm>

#include "common/convert/format_phrase.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy {
namespace {

size_t count_digits(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return is_digit(c) || c == 'Z'; });
}

// The digits from 0 to 9 with a plus, and then with a minus.
constexpr std::string_view zoned_digits = "{ABCDEFGHI}JKLMNOPQR";

}  // namespace

bool is_well_grouped(std::string_view whole) {
  if (whole.find(',') == std::string_view::npos) return true;
  for (size_t i = 0; i < whole.size(); ++i) {
    if ((whole[i] == ',') != ((whole.size() - i) % 4 == 0)) return false;
  }
  return whole[0] != ',';
}

std::string expand_repeats(std::string_view phrase) {
  std::string expanded;
  for (size_t i = 0; i < phrase.size(); ++i) {
    const size_t close = phrase.find(')', i);
    if (phrase[i] != '(' || close == std::string_view::npos || expanded.empty()) {
      expanded += phrase[i];
      continue;
    }
    const auto count = parse_integer(phrase.substr(i + 1, close - i - 1)).value_or(1);
    expanded.append(std::clamp<int64_t>(count, 1, 100) - 1, expanded.back());
    i = close;
  }
  return expanded;
}

NumberFormat::NumberFormat(std::string_view phrase) {
  auto picture = expand_repeats(upper(phrase));
  // COBOL writes the S first, and Teradata last.
  zoned_ = picture.starts_with('S') || picture.ends_with('S');
  if (zoned_) picture.erase(picture.starts_with('S') ? 0 : picture.size() - 1, 1);
  const size_t last_digit = picture.find_last_of("9Z");
  const size_t point = picture.find('V');
  const bool sized_by_type = upper(phrase).find("(F)") != std::string::npos;
  const auto* const known = zoned_ ? "9ZV" : "9Z+-$,.GDVEB/:%";
  if (picture.empty() || picture.find_first_not_of(known) != std::string::npos ||
      (point != std::string::npos && sized_by_type)) {
    throw Failure(fmt::format("FORMAT {} is not supported for a number", show_value(phrase)),
                  zoned_ ? "beside S, use only 9, Z and V"
                         : "use 9, Z, +, -, $, G, D, V, S, E, B and separators",
                  ExitCode::Failed, FailureKind::Unsupported);
  }
  const size_t first_digit = picture.find_first_of("9Z");
  for (size_t i = 0; i < picture.size(); ++i) {
    const char c = picture[i];
    const bool is_sign = c == '-' || c == '+';
    grouped_ |= c == ',' || c == 'G';
    currency_ |= c == '$';
    trailing_sign_ |= is_sign && last_digit != std::string::npos && i > last_digit;
    if (i > point && (c == '9' || c == 'Z')) ++implied_decimals_;
    const bool between_digits = i > first_digit && i < last_digit && picture[i - 1] != 'E';
    if (c == '/' || c == ':' || c == '%' || c == 'B' || (c == '-' && between_digits)) {
      inserted_.emplace_back(c == 'B' ? ' ' : c, count_digits(std::string_view(picture).substr(i)));
    }
  }
}

bool NumberFormat::is_plain() const {
  return !zoned_ && !grouped_ && !currency_ && !trailing_sign_ && implied_decimals_ == 0 &&
         inserted_.empty();
}

bool NumberFormat::rewrite(std::string_view text, std::string& plain) const {
  if (!zoned_ || text.empty()) return rewrite_unzoned(text, plain);
  const size_t zone = zoned_digits.find(text.back());
  if (zone == std::string_view::npos) {
    // An E is a digit here, and never starts an exponent.
    return text.find_first_not_of("0123456789+-. ") == std::string_view::npos &&
           !text.ends_with('-') && !text.ends_with('+') && rewrite_unzoned(text, plain);
  }
  text.remove_suffix(1);
  if (!std::all_of(text.begin(), text.end(), is_digit)) return false;
  return rewrite_unzoned(fmt::format("{}{}{}", zone < 10 ? "" : "-", text, zone % 10), plain);
}

bool NumberFormat::rewrite_unzoned(std::string_view text, std::string& plain) const {
  plain.clear();
  const auto take_sign = [&] {
    if (!plain.empty() || !(text.starts_with('-') || text.starts_with('+'))) return;
    plain = text[0];
    text = trim(text.substr(1));
  };
  if (trailing_sign_ && (text.ends_with('-') || text.ends_with('+'))) {
    plain = text.back();
    text = trim(text.substr(0, text.size() - 1));
  }
  take_sign();
  if (currency_ && text.starts_with('$')) text = trim(text.substr(1));
  take_sign();

  const size_t point = text.find('.');
  if (grouped_ && (!is_well_grouped(text.substr(0, point)) ||
                   text.find(',', point) != std::string_view::npos)) {
    return false;
  }
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    // An inserted character counts only in its own place: under 99/99, 1/2 is not 12.
    const bool is_inserted = std::any_of(inserted_.begin(), inserted_.end(), [&](const auto& mark) {
      return mark.first == text[i] && text.size() - i < 100 &&
             mark.second == count_digits(text.substr(i));
    });
    if (!is_inserted && !(grouped_ && text[i] == ',')) digits += text[i];
  }
  if (digits.empty()) return false;
  if (implied_decimals_ > 0 && point == std::string_view::npos) {
    if (!std::all_of(digits.begin(), digits.end(), is_digit)) return false;
    digits.insert(0, implied_decimals_, '0');
    digits.insert(digits.size() - implied_decimals_, 1, '.');
  }
  plain += digits;
  return true;
}

}  // namespace convoy
