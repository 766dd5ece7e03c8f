#pragma once

#include "common/pg/connection.h"
#include "coordinator/plan/column.h"
#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

struct BoundQuery {
  struct Part {
    std::string name;  // Added to the operator's, in messages.
    std::string sql;
  };

  Columns columns;
  std::vector<TypeKind> own_types;  // Of the columns on the server. Other if the selects differ.
  // Under one snapshot, the rows of these are the rows of the whole, in its order.
  std::vector<Part> parts;
  // The tables that are read by ranges of pages, and so must not be rewritten meanwhile.
  std::vector<std::string> ranged_tables;
  uint64_t estimated_bytes = 0;
};

// Throws Failure.
BoundQuery bind_query(pg::Connection& session, const QueryInput& query);
// The columns of a query of a script. Throws pg::Error or sql::Error.
Columns describe_query(pg::Connection& session, const sql::Statement& query);

}  // namespace convoy::plan
