#include "tests/support/cases.h"

#include <gtest/gtest.h>

#include <fstream>
#include <vector>

#include "common/failure.h"
#include "common/text.h"

namespace convoy::test {
namespace {

struct Case {
  int line;
  std::string title;
  std::string input;
  std::string expected;
};

std::vector<Case> read_cases(const std::string& path) {
  std::vector<Case> cases;
  std::ifstream file(path);
  std::string* part = nullptr;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.starts_with("== ")) {
      part = &cases.emplace_back(Case{number, line.substr(3)}).input;
    } else if (line == "-- gives") {
      part = &cases.back().expected;
    } else if (part != nullptr) {
      *part += line + '\n';
    }
  }
  return cases;
}

}  // namespace

void run_cases(const std::string& name, const std::function<std::string(const std::string&)>& run) {
  const auto path = "tests/cases/" + name;
  const auto cases = read_cases(path);
  ASSERT_FALSE(cases.empty()) << path;
  for (const auto& [line, title, input, expected] : cases) {
    std::string result;
    try {
      result = run(input);
    } catch (const Failure& failure) {
      result = failure.what() + (failure.hint.empty() ? "" : "\nhint: " + failure.hint);
    }
    if (trim(result) != trim(expected)) {
      ADD_FAILURE_AT(path.c_str(), line) << title << " gives\n" << result;
    }
  }
}

}  // namespace convoy::test
