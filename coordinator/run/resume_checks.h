#pragma once

// What must hold before a data step adds rows to what earlier runs or attempts have committed.

#include "coordinator/plan/bind_load.h"
#include "coordinator/run/step_ledger.h"

namespace convoy::run {

// Throws Failure if the step has committed rows and is no longer the same step, or if another
// unfinished run has loaded the same input. Returns its fingerprints, completed from the catalog.
std::vector<Fingerprint> check_resumable(Context& context, const plan::Step& step,
                                         const plan::Load& load, const plan::BoundLoad& bound,
                                         const std::vector<FileStamp>& files, StepLedger& ledger);

// Throws Failure if the target lacks rows that the ledger has, or if Load finds other rows there.
void check_target(Context& context, const plan::Load& load, const catalog::Table& table,
                  const StepLedger::Contents& contents);

}  // namespace convoy::run
