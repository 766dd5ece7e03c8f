#pragma once

// A table's indexes as a script would declare them. One key of a script may take three of
// PostgreSQL's indexes, and a primary index that is not unique takes none.

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

struct DeclaredIndex {
  std::string name;  // Empty if the server chose it.
  std::vector<std::string> columns;
  bool is_unique = false;
  bool is_primary_key = false;
  bool is_primary_index = false;
};

struct DeclaredIndexes {
  std::vector<DeclaredIndex> indexes;  // The primary index comes first.
  std::vector<uint32_t> others;        // Those that only PostgreSQL's SQL can declare.
};

DeclaredIndexes declared_indexes(pg::Connection& session, const Table& table);

}  // namespace convoy::catalog
