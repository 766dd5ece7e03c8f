#pragma once

// A bound tree as an expression for a worker, which keeps its rows off the server's staged path.

#include <optional>

#include "coordinator/sql/bind/bound.h"

namespace convoy::sql {

// A slot of `type` that is given the text of `text` holds the tree's value.
struct WorkerValue {
  convoy::Expression text;
  ValueType type;

  // Whether some input may be refused.
  bool can_fail() const;
};

// Nothing if the tree needs the server, or if a worker's result could differ. Throws Error.
std::optional<WorkerValue> to_worker(const Bound& tree);

convoy::Expression wrap(Operation operation, convoy::Expression operand, std::string text = {},
                        ValueType type = {});
// With blanks, to at least `length` characters.
convoy::Expression padded(convoy::Expression text, int64_t length);
// For a Convert node from CHAR to VARCHAR. Teradata keeps the padding, and PostgreSQL drops it.
convoy::Expression as_varchar(convoy::Expression text, const Bound& node);
// Refuses what is no value of `type`, and never rounds or cuts.
convoy::Expression checked_exactly(convoy::Expression text, ValueType type);

// The name of the first field in the tree. Empty if it has none.
std::string first_field(const Bound& tree);

}  // namespace convoy::sql
