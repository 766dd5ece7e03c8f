#pragma once

// Reads what an index compares. It knows plain columns, and the expressions that a script's keys
// are made of. docs/formats.md describes those.

#include <string>
#include <vector>

#include "common/messages/value_type.h"
#include "common/pg/connection.h"

namespace convoy::pg {

struct IndexPart {
  std::string column;  // Empty for an expression of any other shape.
  Equality equality = Equality::Exact;
  bool has_other_collation = false;  // A plain column, in another collation than its own.

  bool operator==(const IndexPart&) const = default;
};

struct IndexShape {
  uint32_t oid = 0;
  std::string name;
  bool is_own = false;  // It is on the table itself, and not on one of its children.
  bool is_unique = false;
  bool is_exclusion = false;
  bool is_primary = false;
  bool is_valid = false;
  bool is_deferrable = false;
  bool is_partial = false;
  bool has_nulls_not_distinct = false;
  // It holds just the rows with a NULL in one of its parts, each of which is wrapped in an array.
  bool is_for_nulls = false;
  std::vector<IndexPart> parts;

  bool has_known_parts() const;
  // Whether no two rows of the table, without NULLs, agree in all its parts.
  bool is_key() const;
  // Whether it keeps apart the rows that `key` lets pass for their NULLs.
  bool completes(const IndexShape& key) const;
};

// Those of the table, with its primary key first, and those that only its children have.
std::vector<IndexShape> describe_indexes(Connection& session, uint32_t table);

}  // namespace convoy::pg
