#include "common/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace convoy {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (to_lower(c) == to_lower(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
  return result;
}

bool same_word(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

bool starts_with_word(std::string_view text, std::string_view prefix) {
  return same_word(text.substr(0, prefix.size()), prefix);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](auto w) { return same_word(word, w); });
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

size_t count_characters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

std::string_view first_characters(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (!continues_character(text[i]) && count-- == 0) return text.substr(0, i);
  }
  return text;
}

std::string printable(std::string_view bytes) {
  std::string result;
  while (!bytes.empty()) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    const auto character = bytes.substr(0, 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0));
    const bool shown = lead >= 0x20 && lead != 0x7F && (lead < 0x80 || is_storable(character));
    result += shown ? std::string(character) : fmt::format("\\x{:02X}", lead);
    bytes.remove_prefix(shown ? character.size() : 1);
  }
  return result;
}

std::string show_value(std::string_view bytes) {
  const auto start = first_characters(bytes.substr(0, 200), 40);
  return fmt::format("\"{}{}\"", printable(start), start.size() < bytes.size() ? "..." : "");
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  std::optional<std::string> best;
  size_t best_distance = std::min<size_t>(word.size() / 3 + 2, 5);
  for (const auto& candidate : candidates) {
    const size_t distance = edit_distance(word.substr(0, 255), candidate);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string otherwise) {
  const auto best = nearest(word, candidates);
  return best ? fmt::format("did you mean {}?", *best) : std::move(otherwise);
}

}  // namespace convoy
