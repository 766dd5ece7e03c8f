#pragma once

// Conditions on a row of pg_constraint, for columns that servers before PostgreSQL 18 lack.

#include <string>

namespace convoy::pg {

inline std::string is_enforced(const std::string& row) {
  return "(to_jsonb(" + row + ") ->> 'conenforced' IS DISTINCT FROM 'false')";
}

// Its last column is a period, which need not equal its counterpart.
inline std::string is_temporal_key(const std::string& row) {
  return "(to_jsonb(" + row + ") ->> 'conperiod' IS NOT DISTINCT FROM 'true')";
}

}  // namespace convoy::pg
