#pragma once

#include "coordinator/frontends/one_line/load/destination.h"

namespace convoy::one_line {

// For a table that is to be made: a column for each field that has a name or a value, with a type
// that holds all its values. Throws Failure.
std::vector<catalog::Column> choose_columns(const std::vector<Feed>& feeds,
                                            const Destination& destination);

}  // namespace convoy::one_line
