#pragma once

// The little grammar that rewriting needs: where clauses, values and aliases begin and end.

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Whether a value can start after this word, which then is no part of it.
bool is_keyword(const Node& node);
// Where the value that ends `nodes` starts; their size if they end in none.
size_t start_of_last_value(Span nodes);
// Where the run of values and arithmetic operators that ends `nodes` starts.
size_t start_of_last_sum(Span nodes);
// The same, with signs and with any of `operators`.
size_t start_of_last_run(Span nodes, std::initializer_list<std::string_view> operators);
// How many nodes the value, or the sum, has that `nodes` start with. 0 if they start with none.
size_t size_of_first_value(Span nodes);
size_t size_of_first_sum(Span nodes);
// Parentheses with a query directly inside.
bool is_subquery(const Node& node);
// Takes any LOCKING modifiers, which PostgreSQL has no need of: its readers never wait for writers.
bool skip_locking(Cursor& cursor);

struct Clause {
  std::string name;  // The first keyword in upper case; empty for what comes before any.
  Nodes keywords;
  Nodes body;

  bool is_set_operation() const { return is_one_of(name, {"UNION", "EXCEPT", "INTERSECT"}); }
};
// Of a query or a statement. Joined again, they are the same nodes.
std::vector<Clause> split_clauses(Span nodes);
Nodes join_clauses(std::span<const Clause> clauses);

// An entry of a select list.
struct Item {
  Span value;
  const Node* alias = nullptr;
};
Item read_item(Span nodes);
// An entry of ORDER BY, without its direction.
Span sort_key(Span entry);

}  // namespace convoy::sql
