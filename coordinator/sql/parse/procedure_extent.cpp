#include "coordinator/sql/parse/procedure_extent.h"

namespace convoy::sql {
namespace {

// The lexer takes the end of `label:BEGIN` for a field.
bool is_begin(const Token& token) {
  return token.is("BEGIN") || (token.kind == Token::Kind::Field && same_word(token.text, "BEGIN"));
}

bool opens_block(const Cursor& cursor) {
  const auto& next = cursor.peek(1);
  return is_begin(cursor.peek()) && !next.is_parentheses() &&
         !next.is_any({"TRANSACTION", "QUERY", "LOGGING", "ISOLATED"});
}

// The END of a CASE expression never follows a semicolon.
bool closes_block(const Token& before, const Cursor& cursor) {
  return cursor.peek().is("END") && (before.is(";") || is_begin(before)) &&
         !cursor.peek(1).is_any({"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR", "TRANSACTION",
                                 "QUERY", "LOGGING", "ISOLATED"});
}

}  // namespace

bool starts_procedure(Span tokens) {
  Cursor cursor(tokens);
  if (cursor.accept({"REPLACE", "PROCEDURE"})) return true;
  if (!cursor.accept({"CREATE", "PROCEDURE"})) return false;
  for (; !cursor.done() && !cursor.peek().is(";"); cursor.take()) {
    if (is_begin(cursor.peek())) return !cursor.peek(1).is("ATOMIC");
    if (cursor.peek().is("AS") && cursor.peek(1).kind == Token::Kind::String) return false;
  }
  return true;
}

std::optional<size_t> procedure_length(Span tokens) {
  int depth = 0;
  for (size_t i = 1; i < tokens.size(); ++i) {
    const Cursor cursor(tokens.subspan(i));
    if (depth <= 0 && tokens[i].is(";")) return i;
    if (opens_block(cursor)) ++depth;
    if (closes_block(tokens[i - 1], cursor)) --depth;
  }
  return depth <= 0 ? std::optional(tokens.size()) : std::nullopt;
}

bool is_unfinished_procedure(std::string_view text) {
  // Inside a string, a comment or a bracket, the text before it tells what has begun.
  for (bool is_cut = false;; is_cut = true) {
    try {
      const auto tokens = tokenize(text);
      return starts_procedure(tokens) && (is_cut || !procedure_length(tokens));
    } catch (const Error& error) {
      if (error.byte_offset >= text.size()) return false;
      text = text.substr(0, error.byte_offset);
    }
  }
}

}  // namespace convoy::sql
