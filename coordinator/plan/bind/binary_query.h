#pragma once

#include <span>

#include "common/messages/plan.h"

namespace convoy::plan {

// Whether a query with columns of these types can be read in binary form for this step, with the
// same result as from its text, and faster.
bool can_read_binary(std::span<const TypeKind> types, const SourcePlan& source,
                     const std::vector<TargetPlan>& targets, Path path);

}  // namespace convoy::plan
