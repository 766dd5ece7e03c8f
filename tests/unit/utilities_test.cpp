#include <fmt/core.h>
#include <gtest/gtest.h>

#include "coordinator/frontends/legacy/convert.h"
#include "coordinator/plan/compile.h"
#include "coordinator/script/parser.h"
#include "tests/support/cases.h"

namespace convoy::test {
namespace {

script::SourcePtr source_of(const std::string& text) {
  return std::make_shared<const script::Source>(script::Source{"old", text});
}

TEST(Utilities, Cases) {
  run_cases("utilities.txt", [](const std::string& input) {
    const auto source = source_of(input);
    auto [text, variables] = legacy::convert({legacy::utility_of(*source), source});
    script::Environment environment;
    plan::compile(script::parse_job(source_of(text), environment), environment, {});
    for (const auto& [name, value] : variables) text += fmt::format("{} is {}\n", name, value);
    return text;
  });
}

}  // namespace
}  // namespace convoy::test
