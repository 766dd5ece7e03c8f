#include "common/convert/case_blind.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <optional>

#include "common/pg/connection.h"

namespace convoy::test {
namespace {

std::optional<std::string> form_of(std::string_view text) {
  Buffer out;
  return append_case_blind(text, out) ? std::optional(std::string(out.view())) : std::nullopt;
}

TEST(CaseBlind, GivesEveryLetterTheFormOfTheServersCapital) {
  pg::Connection session{Logon{}};
  for (const auto& collation :
       session.run("SELECT oid::regcollation FROM pg_collation WHERE collname IN ('default', 'C', "
                   "'und-x-icu', 'tr-x-icu', 'el-x-icu', 'lt-x-icu', 'hy-x-icu')")) {
    for (const auto& row : session.run(fmt::format(
             "SELECT letter, capital FROM generate_series(1, 65535) AS code, chr(CASE WHEN code "
             "BETWEEN 55296 AND 57343 THEN 32 ELSE code END) AS letter, upper(letter COLLATE {}) "
             "AS capital WHERE capital <> letter",
             collation.text(0)))) {
      const auto form = form_of(row.text(0));
      EXPECT_TRUE(!form || form == form_of(row.text(1))) << row.text(0) << collation.text(0);
    }
  }
}

TEST(CaseBlind, KeepsOtherTextsApart) {
  EXPECT_EQ(form_of("a long street"), form_of("A LONG ſTREET"));
  EXPECT_NE(form_of("a long street"), form_of("a long streek"));
  EXPECT_NE(form_of("é"), form_of("e"));
  EXPECT_NE(form_of("мир"), form_of("мор"));
  EXPECT_NE(form_of("東"), form_of("西"));
}

}  // namespace
}  // namespace convoy::test
