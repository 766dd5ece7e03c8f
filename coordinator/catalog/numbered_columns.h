#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// A column whose rows get their numbers from a sequence, unless they bring their own.
struct NumberedColumn {
  std::string table;  // These three are quoted, and the relations qualified.
  std::string column;
  std::string sequence;
  int64_t increment = 1;
  int64_t limit = 0;  // The furthest value that the sequence can give and the column can hold.
  int64_t cache = 1;
  bool may_read_column = false;
  bool may_read_sequence = false;
  bool may_use_sequence = false;
  bool may_set_sequence = false;
  bool is_quick_to_search = false;  // An index starts with it, or the table is small.
};

// Those of `columns` that are worth asking the server about.
std::vector<std::string> may_be_numbered(const Table& table,
                                         const std::vector<std::string>& columns);
// Those among the table's `columns`, whether the default or identity is its own, or that of a
// parent, a child or the table under a view. Call it in a transaction.
std::vector<NumberedColumn> find_numbered_columns(pg::Connection& session, const Table& table,
                                                  const std::vector<std::string>& columns);

}  // namespace convoy::catalog
