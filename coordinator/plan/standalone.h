#pragma once

// The operators that take no rows.

#include "coordinator/plan/step_draft.h"

namespace convoy::plan {

Ddl compile_ddl(StepDraft& draft, const script::Clause& clause, const Operator& consumer);
Commands compile_commands(StepDraft& draft, const Operator& consumer);

}  // namespace convoy::plan
