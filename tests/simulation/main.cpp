// Usage: convoy-simulate SCHEDULES [FIRST_SEED]
#include <fmt/core.h>

#include "common/text.h"
#include "tests/simulation/journal_order.h"
#include "tests/simulation/simulate.h"

int main(int argc, char** argv) {
  using namespace convoy;
  const auto count = argc > 1 ? parse_integer(argv[1]) : std::nullopt;
  const auto first = argc > 2 ? parse_integer(argv[2]) : 1;
  if (!count || !first) {
    fmt::print(stderr, "usage: convoy-simulate SCHEDULES [FIRST_SEED]\n");
    return 2;
  }
  int64_t faults = 0;
  int64_t failed = 0;
  for (int64_t seed = *first; seed < *first + *count; ++seed) {
    try {
      faults += simulation::simulate(seed) + simulation::simulate_journal(seed);
    } catch (const std::exception& error) {
      if (++failed <= 10) fmt::print("seed {}: {}\n", seed, error.what());
    }
  }
  fmt::print("{} schedules with {} faults\nsimulation: {} passed, {} failed\n", *count, faults,
             *count - failed, failed);
  return failed == 0 ? 0 : 1;
}
