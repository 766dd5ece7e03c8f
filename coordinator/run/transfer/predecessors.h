#pragma once

#include "coordinator/run/transfer/table_target.h"

namespace convoy::run {

// Before a step writes to the target, deals with what dead runs have left there. It clears away
// what is of no use, and moves what is committed of this same input into the step's own ledger.
// Throws DeadEnd if a dead run has committed rows that this step could neither finish nor be sure
// not to repeat. The target must be claimed.
void settle_dead_runs(Context& context, const plan::Step& step, TableTarget& target,
                      const std::vector<Fingerprint>& fingerprints);

}  // namespace convoy::run
