#pragma once

// The bound tree. Every node has a type, and every conversion and every rule of comparison is a
// node of its own, so that emit/ has nothing left to decide.

#include <string>
#include <vector>

#include "common/messages/plan.h"
#include "common/types/type.h"

namespace convoy::sql {

// How a Convert node makes its operand a value of its type.
struct Conversion {
  enum class Cause : uint8_t { Operand, Cast, Assignment };

  Cause cause = Cause::Operand;
  bool is_teradata = true;
  bool rounds_to_even = true;
  bool is_lossy = false;
  bool keeps_blanks = false;  // Those before a number that becomes text.
  bool gives_null = false;    // For text that cannot be read, as TRYCAST does.
  std::string format;         // That text is read by, or a value is printed by.
  bool takes_plain = true;    // Text in ISO form, or a plain number, is read despite the format.
};

struct Bound {
  enum class Kind : uint8_t {
    Text,     // `text` as it is. It is no value, but a name or some keywords.
    Pattern,  // `text`, with $1, $2 and so on for the operands, and $$ for a dollar sign.
    Choice,   // A pattern whose operands are evaluated only if they are needed, as in CASE.
    Aggregate,
    Window,
    Query,  // These three are patterns too.
    Null,
    Literal,  // `text` is the value, in PostgreSQL's form.
    Column,   // `text` is its quoted name, after its table's.
    Field,    // Number `index` of the input row, which is called `text`.
    Convert,
    Key,  // The operand in the form in which it is compared, by `type.equality`.
  };

  Kind kind = Kind::Null;
  Type type{Type::Kind::Null};
  std::string text;
  std::vector<Bound> operands;
  size_t at = 0;
  size_t index = 0;
  Conversion conversion;
  bool is_stored = false;  // Of a Column: it is a table's, and has the case rule that it has there.
  bool lacks_index = false;  // Of a Column.
  // What a worker does in place of the pattern, to the same operands. Null if it cannot.
  Operation operation = Operation::Null;
  std::string sign;  // The operator, or whatever else tells the forms of one operation apart.

  // `summarize` derives the rest from the operands.
  size_t size = 1;
  uint64_t scopes = 0;  // A bit for each depth of query whose columns it uses.
  int windows = 0;      // How deep window functions are nested in it.
  bool has_aggregate = false;
  bool has_fields = false;
  bool is_volatile = false;
  std::string anchor;  // If it is volatile: a column that ties it to its row.

  bool is(Kind wanted) const { return kind == wanted; }
  bool is_constant() const { return is(Kind::Literal) || is(Kind::Null); }
  // After its operands have changed. Throws Error if it has grown too large.
  void summarize();
  bool is_same(const Bound& other) const;
};
using Bounds = std::vector<Bound>;

Bound text_node(std::string text);
Bound literal(std::string text, Type type);
Bound pattern(std::string text, Type type, Bounds operands,
              Bound::Kind kind = Bound::Kind::Pattern);
// A piece of a statement, which has no type.
Bound phrase(std::string text, Bounds operands = {});
// `start` and `end` are patterns with no operands.
Bound joined(Bounds parts, std::string_view separator = ", ", std::string_view start = "",
             std::string_view end = "");
Bound key_of(Bound value, Equality equality);

}  // namespace convoy::sql
