#pragma once

// SQL as tokens, nested by their brackets, and a cursor for reading them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/failure.h"
#include "common/pg/error.h"
#include "common/text.h"

namespace convoy::sql {

// A failure at a place in the SQL text.
class Error : public Failure {
 public:
  Error(size_t at, const std::string& message, std::string advice = {})
      : Failure(message, std::move(advice), ExitCode::Usage), byte_offset(at) {}
  // With the message, hint and kind of `cause`.
  Error(size_t at, const Failure& cause)
      : Failure(cause.what(), cause.hint, ExitCode::Usage, cause.kind), byte_offset(at) {}

  size_t byte_offset;
  bool is_syntax = false;  // As opposed to valid Teradata SQL that cannot be compiled.
};
// A mistake that the binder finds before the server can. An ErrorList may forgive it.
class BindError : public pg::Error {
 public:
  BindError(size_t at, Fields error_fields) : pg::Error(std::move(error_fields)), byte_offset(at) {}

  size_t byte_offset;
};
Error syntax_error(size_t at, const std::string& message, std::string hint = {});
Error unsupported(size_t at, const std::string& message, std::string hint = {});

struct Token;
using Tokens = std::vector<Token>;
using Span = std::span<const Token>;

struct Token {
  enum class Kind : uint8_t { Word, QuotedName, String, Hexadecimal, Number, Field, Symbol, Group };

  bool is(std::string_view word) const {
    return (kind == Kind::Word || kind == Kind::Symbol) && same_word(text, word);
  }
  bool is_any(std::initializer_list<std::string_view> words) const {
    return kind == Kind::Word && is_one_of(text, words);
  }
  bool is_name() const { return kind == Kind::Word || kind == Kind::QuotedName; }
  bool is_parentheses() const { return kind == Kind::Group && text == "("; }
  // The content of a string in plain single quotes.
  std::optional<std::string> string_value() const;

  Kind kind = Kind::Symbol;
  // A name or field without its quotes; a string with them; a group's opening bracket.
  std::string text;
  size_t byte_offset = 0;
  bool spaced = true;  // From the token before.
  Tokens children;     // Of a group.
};

Tokens tokenize(std::string_view text);
// `pattern` parsed, with `arguments` in place of $1, $2 and so on. Its tokens point at
// `byte_offset`.
Tokens compose(std::string_view pattern, const std::vector<Span>& arguments, size_t byte_offset);
void append(Tokens& tokens, Span more);
std::vector<Span> split(Span tokens, std::string_view separator = ",");
// At every depth, in order.
std::vector<const Token*> fields_in(Span tokens);
// At every depth.
size_t count_tokens(Span tokens);

// Where `print` put a token.
struct Printed {
  size_t byte_offset;
  const Token* token;
};
std::string print(Span tokens, std::vector<Printed>* places = nullptr);

// A table's name as a script has it, before the catalog is asked.
struct TableName {
  std::string schema;
  std::string name;

  std::string describe() const { return schema.empty() ? name : schema + "." + name; }
};

// Reads a list of tokens from the front.
class Cursor {
 public:
  // `start` is where an error points if there are no tokens.
  explicit Cursor(Span tokens, size_t start = 0)
      : tokens_(tokens), end_{.byte_offset = tokens.empty() ? start : tokens.back().byte_offset} {}

  bool done() const { return tokens_.empty(); }
  const Token& peek(size_t ahead = 0) const {
    return ahead < tokens_.size() ? tokens_[ahead] : end_;
  }
  Span rest() const { return tokens_; }
  Span take(size_t count = 1);
  Span take_rest() { return take(tokens_.size()); }
  // Takes all of these words, or none.
  bool accept(std::initializer_list<std::string_view> words);
  bool accept_any(std::initializer_list<std::string_view> words);
  void expect(std::string_view word);
  // The content of the parentheses that come next.
  Span parentheses(std::string_view what);
  // Names joined by dots.
  Span dotted_name(std::string_view what);
  Error expected(std::string_view what) const;

 private:
  Span tokens_;
  Token end_;
};

TableName table_name(Span dotted_name);
// From an attribute such as TargetTable.
TableName parse_table_name(std::string_view text);

}  // namespace convoy::sql
