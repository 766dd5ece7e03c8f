#pragma once

// The syntax of macros. catalog/macros.h keeps and finds them.

#include "coordinator/sql/parse/plain_statements.h"

namespace convoy::sql {

struct Macro {
  struct Parameter {
    std::string name;
    Tokens type;  // With its FORMAT.
    Tokens default_value;
  };

  Tokens name;
  bool replaces = false;
  std::vector<Parameter> parameters;
  std::vector<Tokens> statements;  // As written.
};

// From CREATE MACRO or REPLACE MACRO.
Macro read_macro(Span definition);

bool is_exec(Span statement);

struct Exec {
  Span name;
  std::vector<Span> arguments;
};
Exec read_exec(Span statement);

// The macro's statements with each parameter replaced by its argument, cast to the declared type.
// Throws pg::Error if the arguments do not fit the parameters.
std::vector<Tokens> bind_arguments(const Macro& macro, const std::vector<Span>& arguments);
// The same with NULL for every argument, and parsed. Tokens keep their places in the definition.
Statements parse_body(const Macro& macro, const Settings& settings);

// Nothing for another statement.
std::optional<Statements> macro_statement(Span tokens, const Settings& settings,
                                          const IsPostgres& is_postgres);

}  // namespace convoy::sql
