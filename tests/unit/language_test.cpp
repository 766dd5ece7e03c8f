// Runs the text cases of scripts, SQL and FORMAT phrases.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "common/convert/format_phrase.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/plan/compile.h"
#include "coordinator/script/parser.h"
#include "tests/support/cases.h"

namespace convoy::test {
namespace {

script::SourcePtr source(std::string name, std::string text,
                         script::Source::Kind kind = script::Source::Kind::Script) {
  return std::make_shared<const script::Source>(
      script::Source{std::move(name), std::move(text), kind});
}

std::string outline(const plan::Step& step) {
  auto text = "step " + step.name + ":";
  for (const auto& [name, value] :
       step.access() != nullptr ? step.access()->logon.parameters : std::vector<Setting>()) {
    text += fmt::format(" {}={}", name, value);
  }
  if (const auto* ddl = std::get_if<plan::Ddl>(&step.work)) {
    for (const auto& entry : ddl->error_list) text += " ignore " + entry;
    for (const auto& group : ddl->groups) {
      for (const auto& statement : group.statements) text += "\n  " + sql::print(statement.tokens);
    }
  } else if (const auto* transfer = std::get_if<plan::Transfer>(&step.work)) {
    for (const auto& target : transfer->targets) {
      const auto* table = std::get_if<plan::TableOutput>(&target.output);
      text += fmt::format("\n  {}[{}] into {}", target.logger.name, target.instances,
                          table != nullptr ? table->describe()
                                           : std::get<plan::FileOutput>(target.output).writer.path);
    }
    for (const auto& from : transfer->sources) {
      text += fmt::format(" from {}[{}]", from.logger.name, from.instances);
      if (const auto* files = std::get_if<plan::FileInput>(&from.input)) {
        text += fmt::format(" {} by '{}'", files->name, printable(from.reader.dialect.delimiter));
      }
      for (const auto& column : from.schema.columns) text += " " + column.name.value;
    }
  }
  for (const auto& note : step.notes) text += "\n  " + note;
  return text + '\n';
}

// A variable file may come first, above a line of three dashes.
std::string compile(const std::string& input) {
  script::Environment environment{.job_id = "night-7"};
  const size_t rule = input.find("---\n");
  if (rule != std::string::npos) {
    environment.variables.read(
        source("vars", input.substr(0, rule), script::Source::Kind::Variables));
  }
  const auto job = script::parse_job(
      source("job", input.substr(rule == std::string::npos ? 0 : rule + 4)), environment);
  std::string text;
  for (const auto& step : plan::compile(job, environment, {}).steps) text += outline(step);
  return text;
}

TEST(Cases, Scripts) { run_cases("scripts.txt", compile); }

// The statements run on PostgreSQL, and the last is a query whose rows are the result.
void run_sql_cases(const std::string& file) {
  pg::Connection session(Logon{.settings = {{"TimeZone", "UTC"}}});
  run_cases(file, [&](const std::string& input) {
    if (!session.is_idle()) session.run("ROLLBACK");
    session.begin();
    try {
      auto statements = sql::parse_statements(input, {});
      const auto query = statements.back();
      statements.pop_back();
      for (const auto& statement : statements) {
        catalog::execute(session, statement, catalog::MissingSchema::Leave);
      }
      std::string rows;
      for (const auto& row : session.run(fmt::format("SELECT ROW(result.*) FROM ({}) AS result",
                                                     catalog::query_sql(session, query)))) {
        rows += row.text(0) + '\n';
      }
      return rows;
    } catch (const sql::Error& error) {
      return fmt::format(
          "at {}: {}",
          input.substr(error.byte_offset,
                       input.find_first_of(" ;\n", error.byte_offset) - error.byte_offset),
          error.what());
    }
  });
}

TEST(Cases, Sql) { run_sql_cases("sql.txt"); }
TEST(Cases, SqlRules) { run_sql_cases("sql_rules.txt"); }
TEST(Cases, SqlMacros) { run_sql_cases("sql_macros.txt"); }

// The first line is a type and a FORMAT; each other is a text.
TEST(Cases, Formats) {
  run_cases("formats.txt", [](const std::string& input) {
    const auto head = input.substr(0, input.find('\n'));
    const InputFormat format(head.substr(head.find(' ') + 1),
                             head.starts_with("number")  ? TypeKind::Numeric
                             : head.starts_with("time ") ? TypeKind::Time
                                                         : TypeKind::Timestamp);
    std::string out;
    for (auto rest = trim(std::string_view(input).substr(head.size())); !rest.empty();) {
      const auto text = rest.substr(0, rest.find('\n'));
      rest = trim(rest.substr(text.size()));
      std::string plain;
      out += (format.rewrite(text, plain) ? plain : "no") + '\n';
    }
    return out;
  });
}

std::string failure_of(const std::string& script) {
  try {
    return compile(script);
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code, ExitCode::Usage);
    return failure.what();
  }
}

std::string repeated(const std::string& text, size_t count) {
  std::string out;
  while (count-- > 0) out += text;
  return out;
}

TEST(Limits, DeepOrHugeScriptsAreRefused) {
  const auto ddl = [](const std::string& sql) {
    return "DEFINE JOB j (APPLY '" + sql + "' TO OPERATOR ($DDL););";
  };
  const auto where = [](const std::string& condition) {
    return "DEFINE JOB j (APPLY TO OPERATOR (a) SELECT * FROM OPERATOR (b) WHERE " + condition +
           ";);";
  };
  for (const auto& [script, message] : std::vector<std::pair<std::string, std::string>>{
           {where(repeated("(", 100'000)), "nested more than 100 deep"},
           {where(repeated("NOT ", 100'000)), "nested more than 100 deep"},
           {where(repeated("a + a - ", 50'000)), "nested more than 100 deep"},
           {ddl("SELECT " + repeated("(", 100'000)), "nested more than 100 deep"},
           {ddl("SELECT 1" + repeated(" + 1", 100'000)), "nested more than 250 deep"},
           {ddl("SELECT " + repeated("NOT ", 100'000) + "1"), "nested more than 250 deep"},
           {ddl("DO 1" + repeated(" + 1", 100'000)), "longer than the limit of 4000 tokens"},
           {ddl("SEL 1" + repeated(" (INTEGER)", 1000)), "nested more than 250 deep"},
           {"DEFINE JOB j (SET a = 'xx';" + repeated("SET a = @a || @a;", 60) + ");",
            "expands past the limit"},
           {"a = @b, b = @a\n---\nDEFINE JOB @a ();", "nested more than 16 deep"}}) {
    EXPECT_NE(failure_of(script).find(message), std::string::npos) << script.substr(0, 90);
  }
}

}  // namespace
}  // namespace convoy::test
