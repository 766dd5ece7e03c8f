#pragma once

// The parts of a server expression that workers compute, and the types that their places need.

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/values/worker_value.h"

namespace convoy::plan {

// A name that a value is compared with, as in `a < value`, `a BETWEEN` and `a IN`.
struct Comparison {
  sql::Nodes name;  // With its dots. Empty if there is none.
  bool is_equality = false;
};

struct Part {
  WorkerValue value;
  std::string field;
  bool in_arithmetic = false;
  bool in_case = false;
  bool in_subquery = false;
  Comparison comparison;
  bool keeps_guess = false;  // The server's first choice of a type stands.
};

std::string first_field(sql::Span value);
// In lower case, at every depth.
std::vector<std::string> words_in(sql::Span nodes);

// Puts a Field node, named by the part's number, in place of each largest part that has fields.
sql::Nodes cut_out_parts(sql::Span nodes, const Fields& fields, std::vector<Part>& parts);
// Puts the parts back. One whose type is known is a NULL of that type at first, so that the forms
// around it can be translated by their operand's type.
sql::Nodes with_stand_ins(sql::Nodes nodes, const std::vector<std::optional<ValueType>>& types,
                          const std::vector<std::string>& spellings);
sql::Nodes without_stand_ins(sql::Nodes nodes, const std::vector<std::string>& spellings);

// Asks the server about `query`, which has a parameter for each part. `column` is where its result
// goes, unless it is a whole statement.
pg::Description find_types(pg::Connection& session, const std::string& query,
                           const std::vector<Part>& parts, std::optional<TypeKind> column);

}  // namespace convoy::plan
