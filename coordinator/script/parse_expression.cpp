// The conditions and values of WHERE, CASE and derived columns, with SQL's precedence.
#include <fmt/core.h>

#include "coordinator/script/grammar.h"

namespace convoy::script {
namespace {

using Kind = Expression::Kind;
using enum Precedence;

Precedence precedence_of(const Token& token) {
  const bool is_bare = token.kind == Token::Kind::Word || token.kind == Token::Kind::Symbol;
  return is_bare ? precedence_of_infix(token.text.value) : None;
}

Expression operation(std::string name, const Location& location, Expression first) {
  Expression result{Kind::Operation, Text(std::move(name), location)};
  result.operands.push_back(std::move(first));
  return result;
}

Expression parse_above(TokenStream& tokens, Precedence floor, int depth);

Expression parse_case(TokenStream& tokens, int depth) {
  Expression result{Kind::Case, tokens.next().text};
  tokens.expect("WHEN");
  do {
    result.operands.push_back(parse_above(tokens, None, depth));
    tokens.expect("THEN");
    result.operands.push_back(parse_above(tokens, None, depth));
  } while (tokens.accept("WHEN"));
  result.operands.push_back(tokens.accept("ELSE") ? parse_above(tokens, None, depth)
                                                  : Expression());
  tokens.expect("END");
  return result;
}

Expression parse_operand(TokenStream& tokens, int depth) {
  if (tokens.peek().is("CASE")) return parse_case(tokens, depth);
  auto token = tokens.next();
  if (token.is("NOT")) return operation("NOT", token.location, parse_above(tokens, Not, depth));
  if (token.is("-") || token.is("+")) {
    return operation(token.text.value, token.location, parse_above(tokens, Sign, depth));
  }
  if (token.is("NULL")) return {Kind::Null, token.text};
  if (token.is("(")) {
    auto inner = parse_above(tokens, None, depth);
    tokens.expect_close(token);
    return inner;
  }
  if (token.is("CAST")) {
    const auto open = tokens.expect("(");
    tokens.expect("NULL", "here CAST only gives NULL a type; convert values in the DML");
    tokens.expect("AS");
    Expression null{.kind = Kind::Null, .text = token.text, .type = parse_column_type(tokens)};
    tokens.expect_close(open);
    return null;
  }
  switch (token.kind) {
    case Token::Kind::Word:
    case Token::Kind::QuotedName: return {Kind::Column, token.text};
    case Token::Kind::Number: return {Kind::Number, token.text};
    case Token::Kind::String: return {Kind::String, token.text};
    default:
      tokens.put_back(std::move(token));
      throw tokens.expected("a column, a number or a string");
  }
}

Expression parse_above(TokenStream& tokens, Precedence floor, int depth) {
  const auto deepen = [&] {
    if (++depth > max_nesting) {
      throw error_at(tokens.peek().location,
                     fmt::format("the expression is nested more than {} deep", max_nesting));
    }
  };
  deepen();
  auto left = parse_operand(tokens, depth);
  for (std::string chained; precedence_of(tokens.peek()) > floor;) {
    const auto precedence = precedence_of(tokens.peek());
    const auto token = tokens.next();
    auto name = is_one_of(token.text.value, {"!=", "^="}) ? "<>" : upper(token.text.value);
    if (name == "IS") {
      name = tokens.accept("NOT") ? "IS NOT NULL" : "IS NULL";
      tokens.expect("NULL");
    }
    // A run of one operator shares a node, so that a long OR is not a deep one.
    if (name != chained || precedence == Comparison) {
      deepen();
      left = operation(name, token.location, std::move(left));
    }
    if (!token.is("IS")) left.operands.push_back(parse_above(tokens, precedence, depth));
    chained = name;
  }
  return left;
}

}  // namespace

Precedence precedence_of_infix(std::string_view word) {
  if (same_word(word, "OR")) return Or;
  if (same_word(word, "AND")) return And;
  if (is_one_of(word, {"=", "<>", "!=", "^=", "<", "<=", ">", ">=", "IS"})) return Comparison;
  if (word == "||") return Concatenation;
  if (word == "+" || word == "-") return Sum;
  return word == "*" || word == "/" ? Product : None;
}

Expression parse_expression(TokenStream& tokens) { return parse_above(tokens, None, 0); }

}  // namespace convoy::script
