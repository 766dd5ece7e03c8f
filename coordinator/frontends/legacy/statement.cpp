#include "coordinator/frontends/legacy/statement.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace convoy::legacy {

bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$' || c == '#' || !is_ascii(c);
}

void Statement::skip_blanks() {
  while (at_ < text_.value.size() && is_blank(text_.value[at_])) ++at_;
}

bool Statement::is_done() { return peek().empty(); }

std::string_view Statement::peek() {
  skip_blanks();
  const auto rest = std::string_view(text_.value).substr(at_);
  if (rest.empty()) return rest;
  size_t size = 1;
  if (rest[0] == '\'' || rest[0] == '"') {
    for (size = 0; size < rest.size() && rest[size] == rest[0]; ++size) {
      size = rest.find(rest[0], size + 1);
      if (size == std::string_view::npos) throw error("the quote is never closed");
    }
  } else if (is_word_character(rest[0])) {
    while (size < rest.size() &&
           (is_word_character(rest[size]) || (is_digit(rest[0]) && rest[size] == '.'))) {
      ++size;
    }
  } else if (is_one_of(rest.substr(0, 2), {"<>", "<=", ">=", "!=", "^=", "~=", "==", "||"})) {
    size = 2;
  }
  return rest.substr(0, size);
}

std::string Statement::take() {
  std::string token(peek());
  at_ += token.size();
  return token;
}

bool Statement::accept(std::initializer_list<std::string_view> words) {
  const size_t start = at_;
  if (std::ranges::all_of(words, [&](std::string_view word) { return same_word(take(), word); })) {
    return true;
  }
  at_ = start;
  return false;
}

bool Statement::is_at(std::initializer_list<std::string_view> any_of) {
  return is_one_of(peek(), any_of);
}

std::optional<std::string> Statement::accept_any(std::initializer_list<std::string_view> words) {
  return is_at(words) ? std::optional(upper(take())) : std::nullopt;
}

void Statement::expect(std::string_view word) {
  if (!accept(word)) throw error(fmt::format("{} is expected here", word));
}

void Statement::expect_end() {
  if (!is_done()) throw error("the command should end here", "is a semicolon missing?");
}

std::optional<uint64_t> Statement::accept_number() {
  const auto value = parse_integer(peek());
  if (value) take();
  return value;
}

uint64_t Statement::number() {
  if (const auto value = accept_number()) return *value;
  throw error("a number is expected here");
}

std::string Statement::string() {
  if (!is_at_quote()) throw error("text in quotes is expected here");
  const auto token = take();
  const auto quote = token.substr(0, 1);
  return replace_all(token.substr(1, token.size() - 2), quote + quote, quote);
}

std::string Statement::name() {
  if (peek().starts_with('"')) return string();
  if (is_done() || !is_word_character(peek()[0])) throw error("a name is expected here");
  return take();
}

std::string Statement::table() {
  skip_blanks();
  const size_t start = at_;
  name();
  if (text_.value.compare(at_, 1, ".") == 0 && text_.value.compare(at_, 2, ".*") != 0) {
    ++at_;
    name();
  }
  return text_.value.substr(start, at_ - start);
}

std::string Statement::path() {
  if (is_at_quote()) return string();
  const size_t start = at_;
  while (at_ < text_.value.size() && !is_blank(text_.value[at_]) && text_.value[at_] != ',') ++at_;
  if (at_ == start) throw error("a file's name is expected here");
  return text_.value.substr(start, at_ - start);
}

Statement Statement::parentheses() {
  expect("(");
  const size_t start = at_;
  for (int depth = 1; depth > 0;) {
    if (is_done()) throw error("a parenthesis is never closed");
    const auto token = take();
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
  }
  return {text_.part(start, at_ - 1 - start)};
}

script::Text Statement::rest_as_text() {
  skip_blanks();
  return text_.part(at_, trim(std::string_view(text_.value).substr(at_)).size());
}

void Statement::expect_semicolon() const {
  if (is_unended) throw error("the statement has no semicolon at its end", "is the script whole?");
}

Failure Statement::error_at(size_t ahead, const std::string& problem, std::string hint,
                            FailureKind kind) const {
  return script::error_on_line(text_.location(at_ + ahead), problem, std::move(hint), kind);
}

Failure Statement::unknown_command(std::string_view page) {
  auto command = upper(take());
  if (command == "SET") command += ' ' + upper(take());
  return refusal("the command " + printable(command),
                 fmt::format("{} lists what Convoy takes", page));
}

Failure Statement::unknown_option(std::string_view command) {
  const bool is_word = !is_done() && is_letter(peek()[0]);
  return refusal(is_word ? fmt::format("{} in {}", printable(upper(peek())), command)
                         : fmt::format("this form of {}", command));
}

}  // namespace convoy::legacy
