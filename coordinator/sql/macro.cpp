#include "coordinator/sql/macro.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/pg/error.h"

namespace convoy::sql {
namespace {

using Values = std::map<std::string, Nodes>;  // By the parameter's name in lower case.

// Arguments can double with each macro that passes them on.
constexpr size_t max_nodes = 200'000;

Macro::Parameter read_parameter(Span declaration) {
  Cursor cursor(declaration);
  if (!cursor.peek().is_name()) throw cursor.expected("a parameter's name");
  Macro::Parameter parameter{cursor.take()[0].text};
  bool has_type = false;
  std::string format;
  while (!cursor.done()) {
    const auto rest = cursor.rest();
    if (cursor.accept({"DEFAULT"})) {
      const bool has_prefix = cursor.peek().is("-") || cursor.peek().is("+") ||
                              cursor.peek(1).kind == Node::Kind::String;
      append(parameter.default_value, cursor.take(has_prefix ? 2 : 1));
      if (cursor.peek().is_parentheses()) append(parameter.default_value, cursor.take());
    } else if (take_type_attribute(cursor, format) ||
               (!std::exchange(has_type, true) && take_type(cursor, Dialect::Teradata))) {
      append(parameter.type, rest.first(rest.size() - cursor.rest().size()));
    } else if (!cursor.accept({"NOT", "NULL"}) && !cursor.accept({"NULL"})) {
      throw cursor.expected("the parameter's type, FORMAT or DEFAULT");
    }
  }
  if (!has_type) throw cursor.expected("the parameter's type");
  return parameter;
}

Nodes typed_value(const Macro::Parameter& parameter, Span argument) {
  const size_t at = parameter.type[0].byte_offset;
  auto value = compose(argument.empty() ? "NULL" : "$1", {argument}, at);
  if (value.size() == 1 && value[0].is_any({"DATE", "TIME"})) {
    value[0].text = value[0].is("DATE") ? "CURRENT_DATE" : "LOCALTIME";
  }
  // A cast would cut a constant that is too long. It never cuts a field.
  Cursor cursor(parameter.type);
  const auto type = take_type(cursor, Dialect::Teradata).value_or(ValueType());
  if (type.kind == TypeKind::Text && type.modifier >= 0 && !has_fields(value)) {
    value = compose(fmt::format("pg_catalog.varchar(($1)::varchar, {}, false)", type.modifier),
                    {value}, at);
  }
  return compose("CAST($1 AS $2)", {value, parameter.type}, at);
}

Nodes substitute(Span nodes, const Values& values, size_t& count) {
  Nodes out;
  for (const auto& node : nodes) {
    if (node.kind != Node::Kind::Field) {
      out.push_back({node.kind, node.text, node.byte_offset, node.spaced,
                     substitute(node.children, values, count)});
      continue;
    }
    const auto found = values.find(lower(node.text));
    if (found == values.end()) {
      throw Error(node.byte_offset, fmt::format("the macro has no parameter {}", node.text));
    }
    count += count_nodes(found->second);
    if (count > max_nodes) {
      throw Error(node.byte_offset,
                  fmt::format("the macro expands past the limit of {} tokens", max_nodes));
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

std::vector<Nodes> bind_arguments(const Macro& macro, const std::vector<Span>& arguments) {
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
  std::vector<Nodes> statements;
  size_t count = 0;
  for (const auto& statement : macro.statements) {
    statements.push_back(substitute(statement, values, count));
  }
  return statements;
}

std::vector<Statement> translate_body(const Macro& macro) {
  std::vector<Statement> out;
  for (const auto& statement : bind_arguments(macro, std::vector<Span>(macro.parameters.size()))) {
    for (auto& translated : translate_statement(statement)) out.push_back(std::move(translated));
  }
  return out;
}

Translation translate_macro(Cursor cursor, Dialect /*dialect*/) {
  const Nodes whole(cursor.rest().begin(), cursor.rest().end());
  if (is_exec(whole)) {
    read_exec(whole);
    return {{{whole, Statement::Kind::Exec}}};
  }
  if (take_definition_start(cursor)) {
    translate_body(read_macro(whole));
    return {{{whole, Statement::Kind::CreateMacro}}};
  }
  if (!cursor.accept({"DROP", "MACRO"})) return std::nullopt;
  const auto name = cursor.dotted_name("the macro's name");
  if (!cursor.done()) throw cursor.expected("the end of the statement");
  return {{{Nodes(name.begin(), name.end()), Statement::Kind::DropMacro}}};
}

}  // namespace convoy::sql
