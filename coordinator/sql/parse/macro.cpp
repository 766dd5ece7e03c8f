#include "coordinator/sql/parse/macro.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/pg/error.h"
#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Values = std::map<std::string, Tokens>;  // By the parameter's name in lower case.

// Arguments can double with each macro that passes them on.
constexpr size_t max_tokens = 200'000;

Macro::Parameter read_parameter(Span declaration) {
  Parser(declaration).parameter();
  Macro::Parameter parameter{declaration[0].text};
  for (Cursor cursor(declaration.subspan(1)); !cursor.done();) {
    if (cursor.accept({"DEFAULT"})) {
      const bool has_prefix = cursor.peek().is("-") || cursor.peek().is("+") ||
                              cursor.peek(1).kind == Token::Kind::String;
      append(parameter.default_value, cursor.take(has_prefix ? 2 : 1));
      if (cursor.peek().is_parentheses()) append(parameter.default_value, cursor.take());
    } else if (!cursor.accept({"NOT", "NULL"}) && !cursor.accept({"NULL"})) {
      append(parameter.type, cursor.take());
    }
  }
  return parameter;
}

// An argument is converted as a value for a column is. A cast would cut one that is too long.
Tokens typed_value(const Macro::Parameter& parameter, Span argument) {
  return compose(fmt::format("{}({} AS $2)", argument_word, argument.empty() ? "NULL" : "$1"),
                 {argument, parameter.type}, parameter.type.at(0).byte_offset);
}

Tokens substitute(Span tokens, const Values& values, size_t& count) {
  Tokens out;
  for (const auto& token : tokens) {
    if (token.kind != Token::Kind::Field) {
      out.push_back({token.kind, token.text, token.byte_offset, token.spaced,
                     substitute(token.children, values, count)});
      continue;
    }
    const auto found = values.find(lower(token.text));
    if (found == values.end()) {
      throw Error(token.byte_offset, fmt::format("there is no parameter {}", token.text));
    }
    count += count_tokens(found->second);
    if (count > max_tokens) {
      throw Error(token.byte_offset,
                  fmt::format("the macro expands past the limit of {} tokens", max_tokens));
    }
    append(out, found->second);
  }
  return out;
}

bool is_named(Span argument) {
  return argument.size() > 2 && argument[0].is_name() && argument[1].is("=");
}

pg::Error misfit(const Macro& macro, int32_t code, const std::string& problem) {
  std::vector<std::string> names;
  for (const auto& parameter : macro.parameters) names.push_back(parameter.name);
  return pg::Error({.sqlstate = "42P02",
                    .message = fmt::format("EXEC {} {}.", print(macro.name), problem),
                    .hint = fmt::format("its parameters are ({})", join(names)),
                    .code = code});
}

// In the order of the parameters; empty where there is none.
std::vector<Span> order_arguments(const Macro& macro, std::vector<Span> arguments) {
  const auto& parameters = macro.parameters;
  if (std::none_of(arguments.begin(), arguments.end(), is_named)) {
    if (arguments.size() > parameters.size()) throw misfit(macro, 3817, "has too many values");
    for (size_t i = arguments.size(); i < parameters.size(); ++i) {
      if (parameters[i].default_value.empty()) throw misfit(macro, 3816, "has too few values");
    }
    arguments.resize(parameters.size());
    return arguments;
  }
  std::vector<Span> ordered(parameters.size());
  for (const auto argument : arguments) {
    if (!is_named(argument)) throw misfit(macro, 3706, "names only some of its values");
    const auto& name = argument[0].text;
    const auto found = std::find_if(parameters.begin(), parameters.end(),
                                    [&](const auto& each) { return same_word(each.name, name); });
    if (found == parameters.end()) throw misfit(macro, 3810, "has no parameter " + name);
    auto& place = ordered[found - parameters.begin()];
    if (!place.empty()) throw misfit(macro, 3706, "has two values for " + name);
    place = argument.subspan(2);
  }
  return ordered;
}

bool take_definition_start(Cursor& cursor) {
  return cursor.accept({"CREATE", "MACRO"}) || cursor.accept({"REPLACE", "MACRO"}) ||
         cursor.accept({"CM"});
}

}  // namespace

Macro read_macro(Span definition) {
  Cursor cursor(definition);
  Macro macro{.replaces = cursor.peek().is("REPLACE")};
  if (!take_definition_start(cursor)) throw cursor.expected("CREATE MACRO");
  append(macro.name, cursor.dotted_name("the macro's name"));
  if (cursor.peek().is_parentheses()) {
    const auto& list = cursor.take()[0];
    for (const auto declaration : split(list.children)) {
      if (declaration.empty()) throw Cursor({&list, 1}).expected("a parameter after each comma");
      macro.parameters.push_back(read_parameter(declaration));
    }
  }
  cursor.expect("AS");
  for (const auto statement : split(cursor.parentheses("the macro's statements"), ";")) {
    if (!statement.empty()) macro.statements.emplace_back(statement.begin(), statement.end());
  }
  if (!cursor.done()) throw cursor.expected("the end of the statement");
  return macro;
}

bool is_exec(Span statement) {
  return !statement.empty() && statement[0].is_any({"EXEC", "EXECUTE"});
}

Exec read_exec(Span statement) {
  Cursor cursor(statement);
  if (!cursor.accept_any({"EXEC", "EXECUTE"})) throw cursor.expected("EXEC");
  Exec exec{cursor.dotted_name("the macro's name")};
  if (cursor.peek().is_parentheses()) exec.arguments = split(cursor.take()[0].children);
  cursor.accept({";"});
  if (!cursor.done()) throw cursor.expected("the end of the statement");
  return exec;
}

std::vector<Tokens> bind_arguments(const Macro& macro, const std::vector<Span>& arguments) {
  const auto ordered = order_arguments(macro, arguments);
  Values values;
  for (size_t i = 0; i < ordered.size(); ++i) {
    const auto& parameter = macro.parameters[i];
    const auto value = ordered[i].empty() ? Span(parameter.default_value) : ordered[i];
    if (!values.emplace(lower(parameter.name), typed_value(parameter, value)).second) {
      throw Error(parameter.type[0].byte_offset,
                  fmt::format("the macro has two parameters named {}", parameter.name));
    }
  }
  std::vector<Tokens> statements;
  size_t count = 0;
  for (const auto& statement : macro.statements) {
    statements.push_back(substitute(statement, values, count));
  }
  return statements;
}

Statements parse_body(const Macro& macro, const Settings& settings) {
  Statements body;
  for (const auto& written : bind_arguments(macro, std::vector<Span>(macro.parameters.size()))) {
    for (auto& statement : parse_statement(written, settings)) body.push_back(std::move(statement));
  }
  return body;
}

std::optional<Statements> macro_statement(Span tokens, const Settings& settings,
                                          const IsPostgres& /*is_postgres*/) {
  Cursor cursor(tokens);
  if (is_exec(tokens)) {
    read_exec(tokens);
    return Statements{{{tokens.begin(), tokens.end()}, Statement::Kind::Exec}};
  }
  if (take_definition_start(cursor)) {
    parse_body(read_macro(tokens), settings);
    return Statements{{{tokens.begin(), tokens.end()}, Statement::Kind::CreateMacro}};
  }
  if (!cursor.accept({"DROP", "MACRO"})) return std::nullopt;
  const auto name = cursor.dotted_name("the macro's name");
  if (!cursor.done()) throw cursor.expected("the end of the statement");
  return Statements{{Tokens(name.begin(), name.end()), Statement::Kind::DropMacro}};
}

}  // namespace convoy::sql
