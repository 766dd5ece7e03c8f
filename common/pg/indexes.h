#pragma once

// Building an index over all rows at once costs a fraction of keeping it up row by row.

#include "common/pg/connection.h"

namespace convoy::pg {

struct RebuiltIndex {
  std::string drop;
  std::string create;
};

// The indexes that can be dropped and made again just as they are, with nobody the wiser. None
// unless the table is empty, and the role's own. `table` is quoted.
std::vector<RebuiltIndex> rebuildable_indexes(Connection& session, const std::string& table);

// Drops those in the session's open transaction, if the table's lock comes promptly, and returns
// them. `rebuild_indexes` must follow before the commit.
std::vector<RebuiltIndex> drop_indexes(Connection& session, const std::string& table);
void rebuild_indexes(Connection& session, const std::vector<RebuiltIndex>& indexes);

}  // namespace convoy::pg
