#pragma once

// What the server does, and what it checks, when the rows of a table change.

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/code.h"

namespace convoy::catalog {

// A unique or exclusion index. Its columns are equal or differ by their own `equality`.
struct UniqueIndex {
  std::string name;
  Names columns;          // Rows that differ in one of these, or have NULL there, do not conflict.
  Names inputs;           // All the columns that it depends on.
  bool is_exact = false;  // Rows that are equal in `columns` do conflict.
  bool is_deferrable = false;
  std::string nulls_index;  // Of an exact index: a second one, by which NULLs conflict too.
};

struct Behaviour {
  std::vector<UniqueIndex> unique_indexes;
  Names indexed;               // Columns whose equality an index serves.
  std::vector<RowRule> rules;  // Its CHECK constraints, partition bounds and foreign keys.
  Names referenced;            // The columns that foreign keys point to.
  Names set_by_triggers;
  // What triggers that only note the time do, in the order in which they fire.
  std::vector<Timestamping> stamped_on_insert;
  std::vector<Timestamping> stamped_on_update;
  bool has_triggers = false;  // Of any other kind.
  bool filters_rows = false;
  bool sees_statements = false;
  bool has_unknown_rules = false;  // The server may refuse a row that meets `rules`.
};

Behaviour describe_behaviour(pg::Connection& session, const Table& table);

}  // namespace convoy::catalog
