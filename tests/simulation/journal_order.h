#pragma once

#include <cstdint>

namespace convoy::simulation {

// Runs a job of several steps, drawn from the seed, on the real journal. Its process is killed or
// loses the database around any write or lasting action, and each retry may be on another machine.
// Returns how many faults struck. Throws Violation.
int simulate_journal(uint64_t seed);

}  // namespace convoy::simulation
