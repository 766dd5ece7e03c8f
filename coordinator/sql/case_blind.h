#pragma once

#include <functional>

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Puts both sides of a comparison in upper case, if `is_blind` says so of them. It covers the
// conditions at the top level of `nodes`.
Nodes compare_ignoring_case(Span nodes, const std::function<bool(Span left, Span right)>& is_blind);

}  // namespace convoy::sql
