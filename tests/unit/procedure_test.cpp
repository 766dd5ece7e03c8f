#include <fmt/core.h>
#include <gmock/gmock.h>

#include "coordinator/catalog/execute.h"
#include "coordinator/sql/parse/procedure_extent.h"
#include "tests/support/cases.h"

namespace convoy::test {
namespace {

std::string rows_of(pg::Connection& session, const std::string& query) {
  std::string rows;
  for (const auto& row :
       session.run(fmt::format("SELECT ROW(result.*) FROM ({}) AS result", query))) {
    rows += row.text(0) + '\n';
  }
  return rows;
}

std::string run_statement(pg::Connection& session, const sql::Statement& statement) {
  if (statement.tokens[0].is("SAVEPOINT")) session.begin();
  if (statement.is_query()) return rows_of(session, catalog::query_sql(session, statement));
  std::string output;
  for (const auto& answer :
       catalog::execute(session, statement, catalog::MissingSchema::Leave).answers) {
    output += rows_of(session, answer.sql);
  }
  return output;
}

// As in BTEQ, statements go on after an error. SAVEPOINT stands for BT, which the parser drops.
// The result has every answer and error.
std::string run_script(const std::string& input) {
  pg::Connection session(Logon{.settings = {{"TimeZone", "UTC"}}});
  const std::string clear = "DROP SCHEMA IF EXISTS home, away CASCADE";
  session.run(clear + "; CREATE SCHEMA home; CREATE SCHEMA away; SET search_path = home");
  std::string output;
  try {
    for (const auto& statement : sql::parse_statements(input, {})) {
      try {
        output += run_statement(session, statement);
      } catch (const pg::Error& error) {
        if (!session.is_idle()) session.run("ROLLBACK");
        output += fmt::format("{} {}\n", error.fields.code,
                              error.fields.message.substr(0, error.fields.message.find('\n')));
      }
    }
  } catch (const sql::Error& error) {
    const auto rest = input.substr(error.byte_offset);
    output += fmt::format("at {}: {}", rest.substr(0, rest.find_first_of(" ;\n")), error.what());
  }
  session.run(clear);
  return output;
}

TEST(Cases, Procedures) { run_cases("procedures.txt", run_script); }

TEST(Procedures, AreUnfinishedUntilTheirLastEnd) {
  const std::string text = R"(REPLACE PROCEDURE p () a:BEGIN DECLARE x INT; /* END; */ BEGIN END;
    BEGIN TRANSACTION; SET x = CASE WHEN x = 1 THEN 2 END; END TRANSACTION;
    IF x = 1 THEN INS t ('END;'); END IF; END a;)";
  for (size_t end = text.find(';'); end != std::string::npos; end = text.find(';', end + 1)) {
    EXPECT_EQ(sql::is_unfinished_procedure(text.substr(0, end + 1)), end + 1 < text.size()) << end;
  }
  for (const char* other : {"CREATE PROCEDURE p () DELETE FROM t;", "SELECT 'a;", "BEGIN;", ");",
                            "CREATE PROCEDURE p () LANGUAGE plpgsql AS $$ BEGIN END $$;"}) {
    EXPECT_FALSE(sql::is_unfinished_procedure(other)) << other;
  }
}

TEST(Procedures, DeepNestingIsRefused) {
  std::string text = "CREATE PROCEDURE p () ";
  for (int i = 0; i < 5000; ++i) text += "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION ";
  EXPECT_THAT([&] { sql::parse_statements(text, {}); },
              testing::ThrowsMessage<sql::Error>(testing::HasSubstr("nested more than 64 deep")));
}

}  // namespace
}  // namespace convoy::test
