#pragma once

// The syntax of macros. catalog/macros.h keeps and finds them.

#include "coordinator/sql/tables.h"

namespace convoy::sql {

struct Macro {
  struct Parameter {
    std::string name;
    Nodes type;  // With its FORMAT.
    Nodes default_value;
  };

  Nodes name;
  bool replaces = false;
  std::vector<Parameter> parameters;
  std::vector<Nodes> statements;  // Not translated.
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
std::vector<Nodes> bind_arguments(const Macro& macro, const std::vector<Span>& arguments);
// The same with NULL for every argument, and translated. Nodes keep their places in the definition.
std::vector<Statement> translate_body(const Macro& macro);

Translation translate_macro(Cursor cursor, Dialect dialect);

}  // namespace convoy::sql
