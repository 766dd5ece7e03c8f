#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace convoy {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return (c & 0x80) == 0; }
constexpr bool continues_character(char c) { return (c & 0xC0) == 0x80; }
constexpr char to_lower(char c) { return is_letter(c) ? static_cast<char>(c | 0x20) : c; }

// The value of a hexadecimal digit, or -1.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Case is ASCII case throughout, as in PostgreSQL's folding of names.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool same_word(std::string_view a, std::string_view b);
bool starts_with_word(std::string_view text, std::string_view prefix);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::optional<int64_t> parse_integer(std::string_view text);

// UTF-8 that PostgreSQL can store: well formed, and with no NUL.
bool is_storable(std::string_view text);
size_t count_characters(std::string_view text);
std::string_view first_characters(std::string_view text, size_t count);

// Any bytes as one line of valid UTF-8; the others are written \xNN.
std::string printable(std::string_view bytes);
// A user's value inside a message: printable, in double quotes and cut short.
std::string show_value(std::string_view bytes);

// The candidate that `word` is most likely a misspelling of, or nothing if none is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);
// "did you mean X?", or `otherwise`.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string otherwise = {});

}  // namespace convoy
