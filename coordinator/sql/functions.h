#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// Whether `translate_call` may know the function.
bool is_teradata_function(const Node& name);
// Whether PostgreSQL has no such function.
bool is_only_teradatas(const Node& name, size_t argument_count);
// From arguments that are already rewritten. Nothing if the call is PostgreSQL's as it stands.
std::optional<Nodes> translate_call(const Node& name, std::vector<Nodes> arguments,
                                    Dialect dialect);

}  // namespace convoy::sql
