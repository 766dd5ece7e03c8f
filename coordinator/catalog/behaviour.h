#pragma once

// What the server does, and what it checks, when the rows of a table change.

#include <set>

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

using Names = std::set<std::string>;

// A unique or exclusion index.
struct UniqueIndex {
  std::string name;
  Names columns;          // Rows that differ in one of these, or have NULL there, do not conflict.
  Names inputs;           // All the columns that it depends on.
  bool is_exact = false;  // Rows that are equal in `columns` do conflict.
};

struct Behaviour {
  std::vector<UniqueIndex> unique_indexes;
  Names indexed;               // Columns.
  std::vector<RowRule> rules;  // Its CHECK constraints, partition bounds and foreign keys.
  Names referenced;            // The columns that foreign keys point to.
  Names set_by_triggers;
  bool has_triggers = false;
  bool filters_rows = false;
  bool sees_statements = false;
  bool has_unknown_rules = false;  // The server may refuse a row that meets `rules`.
};

Behaviour describe_behaviour(pg::Connection& session, const Table& table);

// Whether a change to one row of `tables` may bear on what becomes of a change to another, through
// foreign keys, inheritance, triggers or what `words_read` name. It judges functions by the words
// in their source, and errs towards yes.
bool may_interact(pg::Connection& session, const std::vector<Table>& tables,
                  const std::vector<std::string>& words_read);

}  // namespace convoy::catalog
