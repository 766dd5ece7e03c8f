// What the text cases of SQL cannot show.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "coordinator/catalog/execute.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/check/declared_catalog.h"

namespace convoy::test {
namespace {

void run(pg::Connection& session, std::string_view text) {
  for (const auto& statement : sql::parse_statements(text, {})) {
    catalog::execute(session, statement, catalog::MissingSchema::Leave);
  }
}

TEST(Sql, APlainQueryStaysAScanOfItsTable) {
  pg::Connection session(Logon{});
  session.run("CREATE TEMP TABLE t (a int, d date)");
  const auto query = sql::parse_statements("SEL a, d AS made FROM t WHERE d > DATE - 7", {}).at(0);
  const auto tokens = sql::tokenize(catalog::query_sql(session, query));
  EXPECT_TRUE(sql::split(tokens, "FROM").at(1)[0].is_name());
}

TEST(Sql, AColumnsRulesShowThroughViews) {
  pg::Connection session(Logon{});
  session.begin();
  run(session,
      "CT t (b BYTEINT, u VARCHAR(3) UPPERCASE, d DATE FORMAT 'YYYYMMDD');"
      "CREATE VIEW inner_view AS SEL d, u, b FROM t; CREATE VIEW v (x, y, z) AS SEL b, u, d FROM "
      "inner_view");
  const auto view =
      catalog::LiveCatalog(session, {}).find_table({"", "V"}, sql::Catalog::Use::Rows);
  ASSERT_TRUE(view && view->base);
  EXPECT_EQ(view->base->name, "t");
  EXPECT_EQ(view->columns.at(0).type.length, 3);
  EXPECT_TRUE(view->columns.at(1).type.is_uppercase);
  EXPECT_EQ(view->columns.at(2).type.format, "YYYYMMDD");
  EXPECT_EQ(view->columns.at(2).base_name, "d");
}

TEST(Sql, AMacroTakesFields) {
  pg::Connection session(Logon{});
  session.begin();
  run(session, "CT t (s VARCHAR(9)); CM m (s VARCHAR(5)) AS (DEL t WHERE s = :s;);");
  const auto statements = catalog::expand_macro(session, sql::tokenize("  EXEC m (:name)"));
  ASSERT_EQ(statements.size(), 1);
  const auto change = sql::parse_statement(statements[0], {}, sql::Purpose::Apply).at(0);
  EXPECT_EQ(change.as<sql::Change>()->target.name.describe(), "public.t");
  EXPECT_EQ(sql::fields_in(statements[0]).at(0)->text, "name");
  EXPECT_EQ(statements[0].back().byte_offset, 2);
}

void damage(sql::Tokens& nodes, std::mt19937& random) {
  const auto any = [&] { return nodes.begin() + static_cast<ptrdiff_t>(random() % nodes.size()); };
  if (nodes.empty()) return;
  const auto node = any();
  if (!node->children.empty() && random() % 4 != 0) return damage(node->children, random);
  switch (random() % 4) {
    case 0: nodes.erase(node); break;
    case 1: nodes.erase(node, nodes.end()); break;
    case 2: std::iter_swap(node, any()); break;
    default: nodes.insert(node, sql::Token(*any()));
  }
}

TEST(Sql, DamagedStatementsAreCompiledOrRefusedAtTheirPlace) {
  std::vector<std::string> lines = {
      "REVOKE GRANT OPTION FOR SEL, UPD (a) ON shop.t FROM ann, bob",
      "MODIFY USER ann AS PASSWORD = x, DEFAULT DATABASE = d, PROFILE = p",
      "BEGIN QUERY LOGGING WITH NONE ON ann; GIVE shop TO ann"};
  for (const char* name : {"tests/cases/sql.txt", "tests/cases/sql_macros.txt"}) {
    std::ifstream file(name);
    for (std::string line; std::getline(file, line);) {
      if (line.size() > 1 && upper(line.substr(0, 2)) == line.substr(0, 2) && is_letter(line[0])) {
        lines.push_back(line);
      }
    }
  }
  std::mt19937 random(1);
  size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    auto text = lines[random() % lines.size()];
    try {
      auto nodes = sql::tokenize(text);
      damage(nodes, random);
      damage(nodes, random);
      text = sql::print(nodes);
      check::DeclaredCatalog catalog;
      for (const auto& statement : sql::parse_statements(text, {})) catalog.apply(statement);
    } catch (const pg::Error&) {
      ++refused;
    } catch (const sql::Error& error) {
      EXPECT_LE(error.byte_offset, text.size()) << text;
      ++refused;
    } catch (const std::exception& error) {
      ADD_FAILURE() << text << ": " << error.what();
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace convoy::test
