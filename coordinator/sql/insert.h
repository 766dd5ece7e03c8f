#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// An INSERT of one row of values, in whichever of Teradata's forms it was written.
struct Insert {
  Nodes table;
  Nodes columns;              // One name each; empty if the values go by position.
  std::vector<Nodes> values;  // Rewritten, with Cast nodes. Empty for a wildcard INSERT.
};

// Takes a whole statement. Nothing if it is no INSERT, or one of a query or of several rows.
std::optional<Insert> read_insert(Cursor cursor);

// The statement of a Load or Inserter. Throws Error.
Insert parse_load_insert(std::string_view text);

}  // namespace convoy::sql
