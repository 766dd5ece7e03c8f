#include <gtest/gtest.h>

#include <filesystem>

#include "common/file.h"
#include "tests/fuzz/targets.h"

namespace convoy::test {
namespace {

TEST(Fuzzing, TheKeptInputsAreTakenOrRefusedCleanly) {
  for (const auto& entry : fuzz::targets()) {
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(CONVOY_FUZZ_INPUTS + entry.first)) {
      EXPECT_NO_THROW(fuzz::feed(entry.second, read_file(file.path()))) << file.path();
      ++count;
    }
    EXPECT_GT(count, 0) << entry.first;
  }
}

}  // namespace
}  // namespace convoy::test
