#include "coordinator/script/print.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "common/file.h"
#include "coordinator/script/build.h"
#include "coordinator/script/parser.h"
#include "tests/support/cases.h"

namespace convoy::test {
namespace {

using script::Source;

script::Job parse(std::string text, std::string variables = {}) {
  script::Environment environment;
  environment.variables.read(std::make_shared<const Source>(
      Source{"vars", std::move(variables), Source::Kind::Variables}));
  return script::parse_job(std::make_shared<const Source>(Source{"job", std::move(text)}),
                           environment);
}

std::string print_and_read_back(const script::Job& job) {
  auto text = script::print(job);
  EXPECT_EQ(script::print(parse(text)), text);
  return text;
}

TEST(Print, Cases) {
  run_cases("printed_scripts.txt",
            [](const std::string& input) { return print_and_read_back(parse(input)); });
}

TEST(Print, TheExamplesReadBack) {
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator("examples/operators")) {
    if (file.path().extension() != ".tpt") continue;
    SCOPED_TRACE(file.path());
    print_and_read_back(parse(read_file(file.path())));
    ++count;
  }
  EXPECT_GE(count, 10);
}

TEST(Print, WhatOnlyABuiltJobHas) {
  const auto text = [](const char* value) { return script::Text(value, {}); };
  script::Reference reader{
      text("$FILE_READER"),
      {.kind = script::Schema::Kind::Columns, .columns = {{text("a"), {"VARCHAR", {5}}}}}};
  script::set(reader, "FileName", text("caf\xE9.csv"));
  script::Reference loader{text("$LOAD")};
  script::set_to_variable(loader, "UserPassword", "Password1");
  const script::Job job{.name = text("built"),
                        .steps = {{.name = text("1"),
                                   .clauses = {{.consumers = {loader}}},
                                   .queries = {{.producer = reader}}}},
                        .defaults = {{"SQLDialect", text("PostgreSQL")}}};
  const auto printed = script::print(job);
  EXPECT_EQ(printed, R"(DEFINE JOB built
(
  SET SQLDialect = 'PostgreSQL';

  DEFINE SCHEMA unnamed_schema_1 (a VARCHAR(5));

  STEP "1"
  (
    APPLY TO OPERATOR ($LOAD ATTR (
      UserPassword = @Password1))
    SELECT * FROM OPERATOR ($FILE_READER(unnamed_schema_1) ATTR (
      FileName = 'caf' || 'E9'XB || '.csv'));
  );
);
)");
  const auto again = parse(printed, "Password1 = 'secret'");
  const auto& step = again.steps.at(0);
  EXPECT_EQ(script::value_of(step.queries.at(0).producer, "FileName")->value, "caf\xE9.csv");
  EXPECT_EQ(script::value_of(step.clauses.at(0).consumers.at(0), "UserPassword")->value, "secret");
}

}  // namespace
}  // namespace convoy::test
