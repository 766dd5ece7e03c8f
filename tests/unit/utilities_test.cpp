#include "coordinator/frontends/utilities.h"

#include <gtest/gtest.h>

#include "coordinator/plan/compile.h"
#include "coordinator/script/build.h"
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
    const legacy::Script script{legacy::utility_of(*source), source};
    frontends::refuse_unsupported(script);
    auto text = frontends::convert(script);
    script::Environment environment;
    plan::compile(script::parse_job(source_of(text), environment), environment, {});
    return text.substr(text.find('\n') + 1);
  });
}

TEST(Utilities, ALogonHasItsThreeParts) {
  const auto source = source_of(".LOGON db1:5433/dw/loader,\"se;cr'et\"\nDELETE t;\n");
  const auto job = frontends::to_job({legacy::Utility::Bteq, source});
  const auto value = [&](std::string_view attribute) {
    return script::value_of(job.steps.at(0).clauses.at(0).consumers.at(0), attribute)->value;
  };
  EXPECT_EQ(value("TdpId"), "db1:5433/dw");
  EXPECT_EQ(value("UserName"), "loader");
  EXPECT_EQ(value("UserPassword"), "se;cr'et");
}

}  // namespace
}  // namespace convoy::test
