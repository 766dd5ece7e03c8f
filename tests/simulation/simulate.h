#pragma once

#include "tests/simulation/server.h"

namespace convoy::simulation {

// Runs one job, drawn from the seed, to its end through faults drawn from the same seed. Returns
// how many struck. Throws Violation.
int simulate(uint64_t seed, Safeguards safeguards = {});

}  // namespace convoy::simulation
