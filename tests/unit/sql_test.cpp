// What the text cases of SQL cannot show.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "coordinator/catalog/execute.h"
#include "coordinator/catalog/macros.h"

namespace convoy::test {
namespace {

TEST(Sql, APlainQueryStaysPlain) {
  pg::Connection session(Logon{});
  session.run("CREATE TEMP TABLE t (a int, d date)");
  auto query = sql::translate("SEL a, d AS day FROM t WHERE d > DATE - 7").at(0).nodes;
  catalog::resolve_names(session, query);
  EXPECT_EQ(sql::print(query), "SELECT a, d AS day FROM t WHERE d > CURRENT_DATE - 7");
}

TEST(Sql, AMacroTakesFields) {
  pg::Connection session(Logon{});
  session.begin();
  for (const auto& statement :
       sql::translate("CT t (s VARCHAR(9)); CM m (s VARCHAR(5)) AS (DEL t WHERE s = :s;);")) {
    catalog::execute(session, statement, catalog::MissingSchema::Leave);
  }
  const auto statements = catalog::expand_macro(session, sql::parse("  EXEC m (:name)"));
  ASSERT_EQ(statements.size(), 1);
  EXPECT_EQ(sql::print(statements[0]), R"(DEL "public". t WHERE s = CAST(:name AS VARCHAR(5)))");
  EXPECT_EQ(statements[0].back().byte_offset, 2);
}

void damage(sql::Nodes& nodes, std::mt19937& random) {
  const auto any = [&] { return nodes.begin() + static_cast<ptrdiff_t>(random() % nodes.size()); };
  if (nodes.empty()) return;
  const auto node = any();
  if (!node->children.empty() && random() % 4 != 0) return damage(node->children, random);
  switch (random() % 4) {
    case 0: nodes.erase(node); break;
    case 1: nodes.erase(node, nodes.end()); break;
    case 2: std::iter_swap(node, any()); break;
    default: nodes.insert(node, sql::Node(*any()));
  }
}

TEST(Sql, DamagedStatementsAreTranslatedOrRefusedAtTheirPlace) {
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
      auto nodes = sql::parse(text);
      damage(nodes, random);
      damage(nodes, random);
      text = sql::print(nodes);
      sql::translate(text);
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
