// The utilities' conditions and values. They have a job script's grammar, and a few more forms.
#include <map>

#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/script/grammar.h"

namespace convoy::legacy {
namespace {

using script::Token;
using Tokens = std::vector<Token>;

Token token_of(Token::Kind kind, std::string text, const Statement& where) {
  return {kind, where.located(std::move(text)), where.location()};
}

Token symbol(std::string text, const Statement& where) {
  const auto kind = is_letter(text[0]) ? Token::Kind::Word : Token::Kind::Symbol;
  return token_of(kind, std::move(text), where);
}

void add_constant(Statement& statement, Tokens& tokens) {
  if (statement.is_at_quote()) {
    return tokens.push_back(token_of(Token::Kind::String, statement.string(), statement));
  }
  if (statement.accept("-")) tokens.push_back(symbol("-", statement));
  if (statement.is_done() || !is_digit(statement.peek()[0]) ||
      statement.peek().find_first_not_of("0123456789.") != std::string_view::npos) {
    throw statement.error("a number or text in quotes is expected here");
  }
  tokens.push_back(token_of(Token::Kind::Number, statement.take(), statement));
}

void add_term(Statement& statement, Tokens& tokens) {
  static const std::map<std::string, std::string> comparisons{
      {"EQ", "="}, {"NE", "<>"}, {"LT", "<"},  {"LE", "<="},
      {"GT", ">"}, {"GE", ">="}, {"~=", "<>"}, {"==", "="}};
  if (const auto word = statement.accept_any({"EQ", "NE", "LT", "LE", "GT", "GE", "~=", "=="})) {
    tokens.push_back(symbol(comparisons.at(*word), statement));
  } else if (statement.accept({"NOT", "="}) || statement.accept({"<", ">"})) {
    tokens.push_back(symbol("<>", statement));
  } else if (statement.is_at({"AND", "OR", "NOT", "IS", "NULL", "(", ")", "=", "<>", "!=",
                              "^=",  "<",  "<=",  ">",  ">=",   "+", "-", "*", "/",  "||"})) {
    tokens.push_back(symbol(upper(statement.take()), statement));
  } else if (statement.peek().starts_with('\'') || is_digit(statement.peek()[0])) {
    add_constant(statement, tokens);
  } else if (statement.is_at({"LIKE", "MOD", "CASE"})) {
    throw statement.unknown_option("a condition");
  } else {
    statement.accept(":");
    tokens.push_back(token_of(Token::Kind::QuotedName, statement.name(), statement));
    if (statement.is_at({"("})) throw statement.refusal("a function in a condition");
  }
}

// `a NOT IN (1, 2)` becomes `(a <> 1 AND a <> 2)`, and `a BETWEEN 1 AND 2` becomes
// `(a >= 1 AND a <= 2)`.
bool add_list_test(Statement& statement, Tokens& tokens) {
  auto rest = statement;
  const bool is_negated = rest.accept("NOT");
  const auto word = rest.accept_any({"IN", "BETWEEN"});
  if (!word) return false;
  statement = rest;
  if (tokens.empty() || tokens.back().kind == Token::Kind::Symbol ||
      (tokens.size() > 1 && !is_one_of(tokens.end()[-2].text.value, {"AND", "OR", "NOT", "("}))) {
    throw statement.refusal(*word + " after anything but a field or a constant");
  }
  const auto subject = std::exchange(tokens.back(), symbol("(", statement));
  const auto add_test = [&](const char* comparison, Statement& from, const char* next) {
    tokens.insert(tokens.end(), {subject, symbol(comparison, from)});
    add_constant(from, tokens);
    tokens.push_back(symbol(next, from));
  };
  if (word == "BETWEEN") {
    add_test(is_negated ? "<" : ">=", statement, is_negated ? "OR" : "AND");
    statement.expect("AND");
    add_test(is_negated ? ">" : "<=", statement, ")");
    return true;
  }
  auto list = statement.parentheses();
  do {
    add_test(is_negated ? "<>" : "=", list, is_negated ? "AND" : "OR");
  } while (list.accept(","));
  list.expect_end();
  tokens.back() = symbol(")", statement);
  return true;
}

}  // namespace

script::Expression read_expression(Statement& statement,
                                   std::initializer_list<std::string_view> ends) {
  Tokens tokens;
  for (int depth = 0; !statement.is_done() && (depth > 0 || !statement.is_at(ends));) {
    if (add_list_test(statement, tokens)) continue;
    add_term(statement, tokens);
    depth += tokens.back().is("(") ? 1 : tokens.back().is(")") ? -1 : 0;
  }
  script::Environment no_variables;
  script::TokenStream stream(std::move(tokens), statement.location(), no_variables);
  try {
    auto expression = script::parse_expression(stream);
    if (stream.peek().kind == Token::Kind::End) return expression;
  } catch (const Failure&) {
    // Its excerpt could show a password that a variable is being set to.
  }
  throw statement.error("the expression is not whole, or is nested too deep");
}

}  // namespace convoy::legacy
