#pragma once

#include "coordinator/plan/step_draft.h"

namespace convoy::plan {

// `fallback` serves if the producer has no schema of its own. Adds the source's fingerprints, in
// which `renamed` stands for the schema of a consumer.
Source compile_source(StepDraft& draft, const script::Query& query, const Operator& producer,
                      const script::Schema& fallback, const script::Schema& renamed);

// Adds its fingerprint.
Filter compile_filter(StepDraft& draft, const script::Reference& via);

// One empty row, for a statement that is to run once.
Source single_row(const Access& access);

}  // namespace convoy::plan
