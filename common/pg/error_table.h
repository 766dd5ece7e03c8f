#pragma once

// Writing to an error table as it is. Another operator may have made it, or the target may have
// changed since, and a reader can keep it from getting the columns that it lacks.

#include <string>
#include <vector>

#include "common/pg/connection.h"

namespace convoy::pg {

struct ErrorValue {
  std::string column;
  std::string sql;
  std::string type;  // Only for a column of the target.
};

// `INSERT INTO table (...) SELECT ...`, for a FROM to follow. Each value of `account` goes to its
// column, or to the one that another operator has for it. What has no column is left out, as are
// those of the target's `values` whose column has another type.
std::string insert_errors_sql(Connection& session, const std::string& table,
                              const std::vector<ErrorValue>& account,
                              const std::vector<ErrorValue>& values = {});

// The quoted list of what error table 1 calls these columns of Load's, all of which it has.
std::string reject_columns(Connection& session, const std::string& table,
                           const std::vector<std::string>& columns);

}  // namespace convoy::pg
