#pragma once

// The text of dynamic SQL, as far as it is known before the procedure runs. A template is only a
// forecast: the compiled code checks that the real text has its form, and reads the values from it.

#include <optional>
#include <vector>

#include "common/types/type.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

// A value is fixed if it comes from constants and the procedure's arguments alone.
struct Fixed {
  bool is_fixed = false;
  std::optional<std::string> sql;  // For computing it, once the arguments are known.

  bool operator==(const Fixed&) const = default;
};

// Constant text, or else a hole for a value.
struct Piece {
  std::string text;
  bool is_hole = false;
  Type type;  // Of the value, before it became text.
  Fixed fixed;

  bool operator==(const Piece& other) const {
    return text == other.text && is_hole == other.is_hole && type.kind == other.type.kind &&
           fixed == other.fixed;
  }
};
using Template = std::vector<Piece>;

void append(Template& text, const Template& more);
// Whether the first `count` pieces end inside a string.
bool is_in_string(const Template& text, size_t count);
// With a name in each hole, or a number where the value is one and `with_numbers` is set.
std::string sample_of(const Template& text, bool with_numbers);

// A template in which every hole is a value.
struct Reading {
  // Where the text has a number or a string, after some constant text.
  struct Value {
    std::string before;
    std::string name;  // Of the field that stands for it in `tokens`.
    Type type;
  };

  Tokens tokens;
  std::vector<Value> values;
  std::string ending;
  size_t markers = 0;  // Each `?` is the field with its number, counted from 1.
};
// Nothing if a hole is in the place of a name, or of a larger part. Throws Error.
std::optional<Reading> read_template(const Template& text);

// A statement that needs nothing of its table but the name.
struct TableCommand {
  std::string verb;     // PostgreSQL's.
  std::string pattern;  // A regular expression, whose groups are the database and the table.
};
std::optional<TableCommand> as_table_command(const Template& text);

}  // namespace convoy::sql
