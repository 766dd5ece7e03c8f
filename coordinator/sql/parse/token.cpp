#include "coordinator/sql/parse/token.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"

namespace convoy::sql {
namespace {

using Kind = Token::Kind;

Tokens substitute(Tokens pattern, const std::vector<Span>& arguments, size_t byte_offset) {
  Tokens result;
  for (auto& token : pattern) {
    const auto number = token.kind == Kind::Word && token.text.starts_with('$')
                            ? parse_integer(token.text.substr(1))
                            : std::nullopt;
    if (number) {
      const size_t first = result.size();
      append(result, arguments.at(*number - 1));
      if (first < result.size()) result[first].spaced = true;
      continue;
    }
    token.byte_offset = byte_offset;
    token.children = substitute(std::move(token.children), arguments, byte_offset);
    result.push_back(std::move(token));
  }
  return result;
}

bool is_plain_word(const std::string& text) {
  return !is_digit(text[0]) && std::all_of(text.begin(), text.end(), [](char c) {
    return is_letter(c) || is_digit(c) || c == '_';
  });
}

void print_into(Span tokens, std::string& out, std::vector<Printed>* places) {
  for (const auto& token : tokens) {
    if (token.spaced && &token != tokens.data()) out += ' ';
    if (places != nullptr) places->push_back({out.size(), &token});
    if (token.kind == Kind::Field) out += ':';
    const bool is_quoted =
        token.kind == Kind::QuotedName || (token.kind == Kind::Field && !is_plain_word(token.text));
    out += is_quoted ? pg::quote_name(token.text) : token.text;
    if (token.kind != Kind::Group) continue;
    print_into(token.children, out, places);
    out += token.is_parentheses() ? ')' : ']';
  }
}

}  // namespace

Error syntax_error(size_t at, const std::string& message, std::string hint) {
  Error error(at, message, std::move(hint));
  error.is_syntax = true;
  return error;
}

Error unsupported(size_t at, const std::string& message, std::string hint) {
  return {at, usage_failure(message, std::move(hint), FailureKind::Unsupported)};
}

std::optional<std::string> Token::string_value() const {
  if (kind != Kind::String || !text.starts_with('\'')) return std::nullopt;
  return replace_all(std::string_view(text).substr(1, text.size() - 2), "''", "'");
}

Tokens compose(std::string_view pattern, const std::vector<Span>& arguments, size_t byte_offset) {
  auto tokens = substitute(tokenize(pattern), arguments, byte_offset);
  if (!tokens.empty()) tokens[0].spaced = true;
  return tokens;
}

void append(Tokens& tokens, Span more) { tokens.insert(tokens.end(), more.begin(), more.end()); }

std::vector<Span> split(Span tokens, std::string_view separator) {
  std::vector<Span> parts;
  for (auto start = tokens.begin(); !tokens.empty();) {
    const auto end =
        std::find_if(start, tokens.end(), [&](const Token& token) { return token.is(separator); });
    parts.emplace_back(start, end);
    if (end == tokens.end()) break;
    start = end + 1;
  }
  return parts;
}

std::vector<const Token*> fields_in(Span tokens) {
  std::vector<const Token*> fields;
  for (const auto& token : tokens) {
    if (token.kind == Kind::Field) fields.push_back(&token);
    for (const auto* inner : fields_in(token.children)) fields.push_back(inner);
  }
  return fields;
}

size_t count_tokens(Span tokens) {
  size_t count = tokens.size();
  for (const auto& token : tokens) count += count_tokens(token.children);
  return count;
}

std::string print(Span tokens, std::vector<Printed>* places) {
  std::string out;
  print_into(tokens, out, places);
  return out;
}

Span Cursor::take(size_t count) {
  const auto taken = tokens_.first(std::min(count, tokens_.size()));
  tokens_ = tokens_.subspan(taken.size());
  return taken;
}

bool Cursor::accept(std::initializer_list<std::string_view> words) {
  size_t count = 0;
  for (const auto word : words) {
    if (!peek(count++).is(word)) return false;
  }
  take(count);
  return true;
}

bool Cursor::accept_any(std::initializer_list<std::string_view> words) {
  return peek().is_any(words) && !take().empty();
}

void Cursor::expect(std::string_view word) {
  if (!accept({word})) throw expected(word);
}

Span Cursor::parentheses(std::string_view what) {
  if (!peek().is_parentheses()) throw expected(fmt::format("{} in parentheses", what));
  return take()[0].children;
}

Span Cursor::dotted_name(std::string_view what) {
  if (!peek().is_name()) throw expected(what);
  size_t count = 1;
  while (peek(count).is(".") && peek(count + 1).is_name()) count += 2;
  return take(count);
}

Error Cursor::expected(std::string_view what) const {
  const auto& found = peek();
  // A string may be a password.
  const auto shown = found.kind == Kind::String ? "a string" : show_value(found.text);
  return syntax_error(found.byte_offset, fmt::format("SQL syntax: expected {}{}", what,
                                                     done() ? " after this" : ", not " + shown));
}

TableName table_name(Span dotted_name) {
  const size_t size = dotted_name.size();
  return {size > 1 ? dotted_name[size - 3].text : "", dotted_name.back().text};
}

TableName parse_table_name(std::string_view text) {
  const auto tokens = tokenize(text);
  Cursor cursor(tokens);
  const auto name = cursor.dotted_name("a table's name");
  cursor.accept({";"});
  if (!cursor.done()) {
    throw syntax_error(cursor.peek().byte_offset, show_value(text) + " is not a table's name",
                       "put a name with blanks or punctuation in double quotes; $$JOBID is the job "
                       "id without its hyphen");
  }
  return table_name(name);
}

}  // namespace convoy::sql
