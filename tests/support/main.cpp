#include <gtest/gtest.h>

#include <cstdlib>

// Run from the project's root, where the cases and the docs are.
int main(int argc, char** argv) {
  // Seeded, unless RC_PARAMS asks for another seed or more cases.
  ::setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
