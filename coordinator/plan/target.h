#pragma once

#include "coordinator/plan/step_draft.h"
#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// Adds the fingerprint of its database, if it has one. `selector` is the step's, if any.
Target compile_target(StepDraft& draft, const script::Clause& clause,
                      const script::Reference& reference, const Operator& consumer,
                      const Operator* selector);
// Adds the rest of its fingerprints, and its part of the step's identity.
void identify_target(StepDraft& draft, const Target& target);
// Checks the DML as far as can be without a database. `fields` is null if they are not yet known.
void check_dml(const TableOutput& table, const Fields* fields);

}  // namespace convoy::plan
