#pragma once

// Teradata's functions that are a plain formula in PostgreSQL, and the names of the others.

#include <optional>
#include <string>
#include <string_view>

#include "common/messages/plan.h"

namespace convoy::sql {

struct Function {
  std::string name;
  // A letter for each argument, which says what it is converted to:
  //   t  text, with the blanks before a number    u  text without them
  //   i  an integer    x  an exact number    f  a float
  //   d  a date or a timestamp    D  a date    a  it stays as it is
  std::string_view arguments;
  // One of i, x, f and D, or else:
  //   t  text with the arguments' case rule    s  text with the session's
  //   k  the first argument's type    e  that of the first argument's bounds
  //   z  a timestamp    y  bytes    b  a condition
  char result;
  std::string pattern;
  std::string_view defaults;              // Constants for the last arguments, with | between them.
  bool is_shared = false;                 // PostgreSQL has a function of this name too.
  Operation operation = Operation::Null;  // As in Bound.
};

const Function* find_function(std::string_view name, size_t arguments);
// Whether PostgreSQL has no such function.
bool is_only_teradatas(std::string_view name, size_t arguments);
// CSUM(x, keys) and the other older window functions have so many values before their sort keys.
std::optional<size_t> count_values_before_keys(std::string_view name);
// Throws Error for a function whose results PostgreSQL cannot give.
void refuse_unsupported_function(std::string_view name, size_t at);

}  // namespace convoy::sql
