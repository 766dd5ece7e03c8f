// Text to tokens, by the lexical rules of both dialects.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {
namespace {

using Kind = Token::Kind;

constexpr int max_depth = 100;
constexpr std::string_view no_break_space = "\u00A0";

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  // Up to the bracket `close`, or to the end if that is 0.
  Tokens sequence(char close, size_t opened_at, int depth) {
    if (depth > max_depth) {
      throw Error(opened_at, fmt::format("the SQL is nested more than {} deep", max_depth));
    }
    Tokens tokens;
    while (true) {
      const bool spaced = skip_blanks();
      const size_t start = at_;
      const char c = peek();
      if (c == close) {
        ++at_;
        return tokens;
      }
      if (c == 0) throw syntax_error(opened_at, "SQL syntax: this bracket is never closed");
      if (c == ')' || c == ']') throw syntax_error(at_, "SQL syntax: this bracket closes nothing");
      Token token;
      if (c == '(' || c == '[') {
        ++at_;
        token = {.kind = Kind::Group,
                 .text = std::string(1, c),
                 .children = sequence(c == '(' ? ')' : ']', start, depth + 1)};
      } else {
        // In a subscript, a colon after a value makes a slice.
        token = this->token(close != ']' || (!tokens.empty() && tokens.back().is(",")) ||
                            tokens.empty());
      }
      token.byte_offset = start;
      token.spaced = spaced;
      tokens.push_back(std::move(token));
    }
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  std::string_view rest() const { return text_.substr(std::min(at_, text_.size())); }
  bool in_word() const {
    const char c = peek();
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' ||
           (!is_ascii(c) && !rest().starts_with(no_break_space));
  }
  Token taken_since(Kind kind, size_t start) const {
    return {kind, std::string(text_.substr(start, at_ - start))};
  }

  void skip_past(std::string_view end, std::string_view what) {
    const size_t found = text_.find(end, at_ + end.size());
    if (found == std::string_view::npos) {
      throw syntax_error(at_, fmt::format("SQL syntax: this {} is never closed", what));
    }
    at_ = found + end.size();
  }

  bool skip_blanks() {
    for (const size_t start = at_;;) {
      if (is_blank(peek())) {
        ++at_;
      } else if (rest().starts_with(no_break_space)) {
        at_ += no_break_space.size();
      } else if (rest().starts_with("--")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (rest().starts_with("/*")) {
        skip_past("*/", "comment");
      } else {
        return at_ > start;
      }
    }
  }

  // Leaves the position after the closing quote.
  void skip_quoted(bool backslashes) {
    const char quote = peek();
    for (const size_t start = at_++;; ++at_) {
      if (at_ >= text_.size()) {
        throw syntax_error(start, "SQL syntax: this quote is never closed",
                           "inside a script's string, each quote is written twice");
      }
      if (peek() == quote && peek(1) != quote) break;
      if (peek() == quote || (backslashes && peek() == '\\')) ++at_;
    }
    ++at_;
  }

  Token quoted_name() {
    const size_t start = at_;
    skip_quoted(false);
    return {Kind::QuotedName, replace_all(text_.substr(start + 1, at_ - start - 2), "\"\"", "\"")};
  }

  // Teradata writes bytes as '0AFF'XB, characters as '0A'XC, and an integer as '0A'X.
  Token string() {
    const size_t start = at_;
    skip_quoted(false);
    const size_t end = at_;
    const auto digits = text_.substr(start + 1, end - start - 2);
    while (in_word()) ++at_;
    if (digits.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos &&
        is_one_of(text_.substr(end, at_ - end), {"X", "XI", "XI1", "XI2", "XI4", "XI8", "XB", "XBV",
                                                 "XBF", "XC", "XCV", "XCF"})) {
      return taken_since(Kind::Hexadecimal, start);
    }
    at_ = end;
    return taken_since(Kind::String, start);
  }

  // The longest operator, as PostgreSQL reads it. A sign after one of Teradata's is no part of it.
  Token operator_at(size_t start) {
    constexpr std::string_view characters = "+-*/<>=~!@#%^&|`?";
    auto run = text_.substr(
        start, std::min<size_t>(text_.substr(start, 63).find_first_not_of(characters), 63));
    run = run.substr(0, std::min(run.find("--"), run.find("/*")));
    const auto unsigned_run = run.substr(0, run.find_last_not_of("+-") + 1);
    if (run.find_first_of("~!@#%^&|`?") == std::string_view::npos ||
        is_one_of(unsigned_run, {"||", "^=", "!="})) {
      run = unsigned_run;
    }
    at_ = start + std::max<size_t>(run.size(), 1);
    return taken_since(Kind::Symbol, start);
  }

  Token word() {
    const size_t start = at_;
    if (peek() == '$' && !is_digit(peek(1))) {
      const size_t tag_end = text_.find_first_not_of(
          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at_ + 1);
      if (tag_end != std::string_view::npos && text_[tag_end] == '$') {
        skip_past(text_.substr(start, tag_end + 1 - start), "string");
        return taken_since(Kind::String, start);
      }
    }
    while (in_word()) ++at_;
    // Teradata allows # in a name. PostgreSQL's operators #> and #- are left alone.
    if (peek() == '#' && peek(1) != '>' && peek(1) != '-') {
      while (in_word() || peek() == '#') ++at_;
      return taken_since(Kind::QuotedName, start);
    }
    // A name of Teradata's may start with $, as none of PostgreSQL's does.
    if (text_[start] == '$' && at_ > start + 1 && !is_digit(text_[start + 1])) {
      return taken_since(Kind::QuotedName, start);
    }
    if (at_ != start + 1 || peek() != '\'' || to_lower(text_[start]) != 'e') {
      return taken_since(Kind::Word, start);
    }
    skip_quoted(true);
    return taken_since(Kind::String, start);
  }

  Token number() {
    const size_t start = at_;
    while (is_digit(peek()) || peek() == '.') ++at_;
    if (to_lower(peek()) == 'e' &&
        (is_digit(peek(1)) || ((peek(1) == '-' || peek(1) == '+') && is_digit(peek(2))))) {
      for (at_ += 2; is_digit(peek());) ++at_;
    }
    return taken_since(Kind::Number, start);
  }

  Token token(bool may_be_field) {
    const char c = peek();
    if (c == '"') return quoted_name();
    if (c == '\'') return string();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (in_word() || (c == '#' && is_letter(peek(1)))) return word();
    const size_t start = at_++;
    if (c == ':' && may_be_field && (peek() == '"' || (in_word() && !is_digit(peek())))) {
      if (peek() == '"') return {Kind::Field, quoted_name().text};
      while (in_word() || peek() == '#') ++at_;
      return taken_since(Kind::Field, start + 1);
    }
    if (c != ':') return operator_at(start);
    if (peek() == ':') ++at_;
    return taken_since(Kind::Symbol, start);
  }

  std::string_view text_;
  size_t at_ = 0;
};

// Teradata's PASSWORD = word becomes PASSWORD 'word' at once, so that nothing takes it for a name.
void quote_passwords(std::string_view text, Tokens& tokens) {
  bool is_about_user = false;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (i == 0 || tokens[i - 1].is(";")) {
      is_about_user = tokens[i].is_any({"CREATE", "MODIFY"}) && tokens[i + 1].is("USER");
    }
    if (!is_about_user || !tokens[i].is("PASSWORD") || !tokens[i + 1].is("=")) continue;
    auto value = tokens[i + 2];
    const auto first = tokens.begin() + static_cast<ptrdiff_t>(i) + 1;
    auto end = first + 2;
    // PASSWORD = (EXPIRE = 0) gives none.
    if (value.is_parentheses() || value.is(",") || value.is(";")) continue;
    if (value.kind != Kind::String) {
      // A bare password may hold what splits it into several tokens.
      const auto rest = text.substr(value.byte_offset);
      const auto bare = rest.substr(0, rest.find_first_of(" \t\r\n,;("));
      const bool is_quoted = rest.starts_with('"');
      while (!is_quoted && end != tokens.end() &&
             end->byte_offset < value.byte_offset + bare.size()) {
        ++end;
      }
      value.text = pg::quote_literal(is_quoted ? value.text : bare);
    }
    *first = {Kind::String, value.text, value.byte_offset};
    tokens.erase(first + 1, end);
  }
}

}  // namespace

Tokens tokenize(std::string_view text) {
  auto tokens = Lexer(text).sequence('\0', 0, 0);
  quote_passwords(text, tokens);
  return tokens;
}

}  // namespace convoy::sql
