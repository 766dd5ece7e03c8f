#pragma once

// What the two halves of `to_worker` share. Each function gives nothing if a worker's result could
// differ from the server's.

#include "coordinator/sql/emit/worker.h"

namespace convoy::sql::worker {

using Code = convoy::Expression;
using Result = std::optional<Code>;
using Kind = Bound::Kind;
using Family = Type::Kind;

// What gives the node's value once it is read as the node's type. A CHAR may lack its padding.
Result emit(const Bound& node);
// The same, for a pattern that has an Operation.
Result operate(const Bound& node);
// The node's value, for another operation to use. That of a number, a date or a timestamp is
// binary.
Result value_of(const Bound& node);

Code literal_of(std::string text);
Code substring_of(Code text, int64_t start, int64_t length);
// Whether some input may be refused.
bool may_refuse(const Code& code);

}  // namespace convoy::sql::worker
