#include <algorithm>

#include "common/expr/node.h"
#include "common/text.h"

namespace convoy::expr {
namespace {

size_t character_size(std::string_view text, size_t at) {
  size_t end = at + 1;
  while (end < text.size() && continues_character(text[end])) ++end;
  return end - at;
}

std::string_view trim_leading(std::string_view text, std::string_view characters) {
  while (!text.empty()) {
    const auto first = text.substr(0, character_size(text, 0));
    if (characters == " " ? text[0] != ' ' : characters.find(first) == std::string_view::npos) {
      break;
    }
    text.remove_prefix(first.size());
  }
  return text;
}

std::string_view trim_trailing(std::string_view text, std::string_view characters) {
  if (characters == " ") return text.substr(0, text.find_last_not_of(' ') + 1);
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while (start > 0 && continues_character(text[start])) --start;
    if (characters.find(text.substr(start)) == std::string_view::npos) break;
    text = text.substr(0, start);
  }
  return text;
}

// Positions before the first count towards the length, as in SQL.
std::string_view substring(std::string_view text, int64_t start, int64_t length) {
  const int64_t skipped = std::max<int64_t>(start - 1, 0);
  text.remove_prefix(first_characters(text, skipped).size());
  return length < 0 ? text
                    : first_characters(text, std::max<int64_t>(start - 1 + length - skipped, 0));
}

std::string_view padded(std::string_view text, int64_t length, Arena& arena) {
  const int64_t blanks = length - static_cast<int64_t>(count_characters(text));
  if (blanks <= 0) return text;
  std::fill_n(std::ranges::copy(text, arena.room(text.size() + blanks)).out, blanks, ' ');
  return arena.take(text.size() + blanks);
}

// `first` is the first of the 26 ASCII letters that change.
std::string_view in_case(std::string_view text, char first, const LetterCase& beyond_ascii,
                         Arena& arena) {
  const auto change = [first](char c) {
    return static_cast<char>(static_cast<unsigned char>(c - first) < 26 ? c ^ 0x20 : c);
  };
  // In whole blocks, which the slack allows and the compiler turns into vector code.
  constexpr size_t block = 16;
  char* const out = arena.room(text.size());
  char seen = 0;
  for (size_t at = 0; at < text.size(); at += block) {
    std::array<char, block> bytes{};
    std::memcpy(bytes.data(), text.data() + at, block);
    for (char& c : bytes) c = change(c);
    std::memcpy(out + at, bytes.data(), block);
  }
  for (const char c : text) seen = static_cast<char>(seen | c);
  if (is_ascii(seen) || beyond_ascii.letters.empty()) return arena.take(text.size());

  const auto& letters = beyond_ascii.letters;
  std::string result;
  for (size_t at = 0, size = 0; at < text.size(); at += size) {
    size = character_size(text, at);
    uint32_t letter = 0;
    for (const char c : text.substr(at, size)) letter = letter << 8 | static_cast<unsigned char>(c);
    const auto found = size == 1 ? letters.end() : std::ranges::lower_bound(letters, letter);
    result += found != letters.end() && *found == letter
                  ? std::string_view(beyond_ascii.results[found - letters.begin()])
                  : std::string_view(out + at, size);
  }
  return arena.copy(result);
}

// After a mismatch, only the last % has to take one more character.
bool is_like(std::string_view text, std::string_view pattern, std::string_view escape) {
  size_t at = 0;
  size_t place = 0;
  size_t after_percent = std::string_view::npos;
  size_t percent_end = 0;
  while (true) {
    const bool is_escaped = !escape.empty() && pattern.substr(place).starts_with(escape);
    const size_t own = place + (is_escaped ? escape.size() : 0);
    if (own < pattern.size() && !is_escaped && pattern[own] == '%') {
      after_percent = ++place;
      percent_end = at;
      if (place == pattern.size()) return true;
    } else if (at == text.size()) {
      return place == pattern.size();
    } else if (own < pattern.size() && !is_escaped && pattern[own] == '_') {
      at += character_size(text, at);
      ++place;
    } else if (own < pattern.size() && pattern[own] == text[at]) {
      ++at;
      place = own + 1;
    } else if (after_percent == std::string_view::npos) {
      return false;
    } else {
      at = percent_end += character_size(text, percent_end);
      place = after_percent;
    }
  }
}

class ConcatNode final : public Node {
 public:
  ConcatNode(Nodes operands, RowNumber capacity)
      : operands_(std::move(operands)),
        columns_(operands_.size()),
        parts_(operands_.size()),
        results_(capacity) {}

  ColumnView evaluate(Frame& frame, Selection rows) override {
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i] = operands_[i]->evaluate(frame, rows);
    for (const RowNumber row : rows) results_[row] = concatenate(frame.arena, row);
    return ColumnView(results_.data());
  }

 private:
  Datum concatenate(Arena& arena, RowNumber row) {
    size_t size = 0;
    bool is_null = false;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto value = columns_[i][row];
      if (value.is(Datum::Kind::Refused)) return value;
      is_null |= !value.is_value();
      if (!is_null) size += (parts_[i] = arena.text_of(value)).size();
    }
    if (is_null) return {};
    char* out = arena.room(size);
    for (const auto part : parts_) out = std::ranges::copy(part, out).out;
    return Datum::of_text(arena.take(size));
  }

  Nodes operands_;
  std::vector<ColumnView> columns_;
  std::vector<std::string_view> parts_;
  std::vector<Datum> results_;
};

}  // namespace

NodePointer text_node(const Expression& expression, Nodes operands, const Rules& rules) {
  const auto of_text = [&](auto function) {
    return strict<1>(std::move(operands), rules, [function](Row row, Datum value) {
      return Datum::of_text(function(row.text_of(value), row.arena()));
    });
  };
  const std::string_view own = expression.text;
  const int64_t length = expression.length;
  switch (expression.operation) {
    case Operation::TrimLeading:
      return of_text([own](std::string_view text, Arena&) { return trim_leading(text, own); });
    case Operation::TrimTrailing:
      return of_text([own](std::string_view text, Arena&) { return trim_trailing(text, own); });
    case Operation::Substring:
      return of_text([start = expression.index, length](std::string_view text, Arena&) {
        return substring(text, start, length);
      });
    case Operation::Pad:
      return of_text(
          [length](std::string_view text, Arena& arena) { return padded(text, length, arena); });
    case Operation::Upper:
      return of_text([cases = rules.letter_cases](std::string_view text, Arena& arena) {
        return in_case(text, 'a', cases->upper, arena);
      });
    case Operation::Lower:
      return of_text([cases = rules.letter_cases](std::string_view text, Arena& arena) {
        return in_case(text, 'A', cases->lower, arena);
      });
    case Operation::Length:
      return strict<1>(std::move(operands), rules, [](Row row, Datum value) {
        return Datum::exact(static_cast<int64_t>(count_characters(row.text_of(value))));
      });
    case Operation::Like:
      return strict<2>(std::move(operands), rules, [own](Row row, Datum text, Datum pattern) {
        return Datum::boolean(is_like(row.text_of(text), row.text_of(pattern), own));
      });
    case Operation::Replace:
      return strict<3>(std::move(operands), rules, [](Row row, Datum value, Datum from, Datum to) {
        const auto text = row.text_of(value);
        const auto old = row.text_of(from);
        return old.empty() || text.find(old) == std::string_view::npos
                   ? Datum::of_text(text)
                   : row.new_text(replace_all(text, old, row.text_of(to)));
      });
    default: return std::make_unique<ConcatNode>(std::move(operands), rules.capacity);
  }
}

}  // namespace convoy::expr
