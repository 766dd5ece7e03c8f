#pragma once

#include "coordinator/check/review.h"

namespace convoy::check {

// For a script of BTEQ or another of the older utilities. It looks at every branch.
Review review_utility(const FoundScript& found, const run::ScriptOptions& options,
                      const state::Home& home, DeclaredCatalog& catalog);

}  // namespace convoy::check
