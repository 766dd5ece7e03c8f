#include "tests/support/chance.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace convoy::test {

void for_all(const std::function<std::string()>& property) {
  EXPECT_TRUE(rc::check([&] {
    if (const auto problem = property(); !problem.empty()) RC_FAIL(problem);
  }));
}

int between(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

std::string one_of(const std::vector<std::string>& choices) {
  return choices.at(between(0, static_cast<int>(choices.size()) - 1));
}

std::string some_of(const std::vector<std::string>& choices, int most) {
  std::string text;
  for (int count = between(0, most); count > 0; --count) text += one_of(choices);
  return text;
}

}  // namespace convoy::test
