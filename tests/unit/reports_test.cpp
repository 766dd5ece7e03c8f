// Reports, exports, HELP and SHOW, against PostgreSQL.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <regex>

#include "common/split_text.h"
#include "coordinator/frontends/bteq/report_settings.h"
#include "coordinator/report/answer.h"
#include "tests/support/cases.h"

namespace convoy::test {
namespace {

// Runs the lines of a script in a transaction that is never committed. Besides SQL and the report's
// commands, it takes .DATA, .INDICDATA, .ANSIDATE, .CHARSET name, and .COUNT to show the counts.
class Script {
 public:
  Script() {
    session.begin();
    session.run("CREATE SCHEMA shop; SET search_path = shop; SET TIME ZONE 'UTC'");
  }

  std::string run(const std::string& text) {
    std::string output;
    std::string request;
    for (const auto& line : split_text(text, '\n')) {
      if (line.starts_with('.')) {
        const script::Source source{"script", line.substr(1)};
        set({{source.text, {std::make_shared<const script::Source>(source)}}, true});
      } else {
        request += line + '\n';
        if (!line.ends_with(';')) continue;
        for (const auto& each : sql::parse_statements(std::exchange(request, {}), {})) {
          output += run(each);
        }
      }
    }
    return output;
  }

  pg::Connection session{Logon{}};

 private:
  void set(legacy::Statement command) {
    command.accept("SET");
    if (const auto setting = bteq::read_report_setting(command)) {
      setting(style_);
    } else if (const auto word = command.accept_any({"DATA", "INDICDATA"})) {
      shape_.mode = word == "DATA" ? report::Mode::Data : report::Mode::Indicators;
    } else if (command.accept("CHARSET")) {
      shape_.charset = command.path();
    } else if (command.accept("ANSIDATE")) {
      shape_.has_ansi_dates = true;
    } else {
      command.expect("COUNT");
      shows_counts_ = true;
    }
  }

  std::string run(const sql::Statement& statement) {
    const auto queries =
        statement.is_query()
            ? std::vector{catalog::compile_query(session, statement, catalog::Reader::ThisSession)}
            : catalog::execute(session, statement, catalog::MissingSchema::Leave).answers;
    std::string output;
    for (const auto& query : queries) {
      const report::Answer answer(session, query, style_, shape_);
      if (shows_counts_) {
        output += fmt::format("rows: {}, columns: {}\n", answer.rows(), answer.columns());
      }
      answer.write([&](std::string_view block) {
        EXPECT_TRUE(block.ends_with('\n'));
        output += shape_.mode == report::Mode::Report ? std::string(block) : in_hexadecimal(block);
      });
    }
    return output;
  }

  static std::string in_hexadecimal(std::string_view bytes) {
    Buffer text;
    text.append_hex(bytes);
    return std::string(text.view()) + '\n';
  }

  report::Style style_;
  report::Shape shape_;
  bool shows_counts_ = false;
};

// Each line is put between bars, so that its blanks show.
TEST(Cases, Reports) {
  run_cases("reports.txt", [](const std::string& input) {
    auto lines = split_text(Script().run(input), '\n');
    lines.pop_back();
    for (auto& line : lines) line = '|' + printable(line) + '|';
    return std::regex_replace(join(lines, "\n"), std::regex(R"(\d\d/\d\d/\d\d )"), "yy/mm/dd ");
  });
}

TEST(Reports, DefaultFormatsAgreeWithCasts) {
  Script script;
  script.run(R"(CREATE MULTISET TABLE t (n INT, a DECIMAL(9,3), b DECIMAL(6,0), f FLOAT, u NUMBER);
    INSERT INTO t SELECT n, n / 8.0, n, n * 10.0::float8 ^ (n % 120) / 7, n / 4.0 FROM generate_series(-300, 300) AS n;
.SET WIDTH 200
)");
  const auto rows = [&](const char* list) {
    return std::regex_replace(
        script.run(fmt::format("SELECT {} (TITLE '') FROM t ORDER BY n;", list)),
        std::regex("(^|\n) +"), "$1");
  };
  for (const auto& [plain, cast] :
       {std::pair{"a", "TRIM(a)"}, {"b", "TRIM(b)"}, {"f", "TRIM(f)"}, {"u", "TRIM(u)"}}) {
    EXPECT_EQ(split_text(rows(plain), '\n').size() - 1, 601);
    EXPECT_EQ(rows(plain), rows(cast)) << plain;
  }
}

TEST(Reports, RowsBeyondMemoryComeBackWholeAndInOrder) {
  Script script;
  const int count = 150'000;
  script.session.run(fmt::format(
      "CREATE TABLE t AS SELECT n, md5(n::text)::varchar(32) AS s FROM generate_series(1, {}) AS n",
      count));
  const auto lines = split_text(
      script.run("SELECT n (FORMAT '9(6)', TITLE ''), s (TITLE '') FROM t ORDER BY n DESC;"), '\n');
  ASSERT_EQ(lines.size(), count + 1);
  for (int i = 0; i < count; ++i) {
    ASSERT_EQ(lines[i].size(), 40);
    ASSERT_EQ(parse_integer(lines[i].substr(0, 6)), count - i);
  }
}

TEST(Reports, AValueThatCannotBeWrittenLeavesTheSessionUsable) {
  for (const auto* mode : {".SET FORMAT OFF", ".DATA"}) {
    Script script;
    EXPECT_THROW(
        script.run(fmt::format(
            "{}\n.CHARSET ISO-8859-1\nSELECT '中'::text, n FROM generate_series(1, 100000) AS n;",
            mode)),
        Failure);
    EXPECT_EQ(script.session.run("SELECT 7").front().integer(0), 7);
  }
}

TEST(Reports, DatesIgnoreTheSessionsStyleAndLeaveIt) {
  Script script;
  script.session.run("SET DateStyle = 'German'");
  EXPECT_EQ(script.run("SELECT DATE '2024-02-29' (TITLE '');"), "2024-02-29\n");
  EXPECT_EQ(script.session.run("SHOW DateStyle").front().text(0), "German, DMY");
}

std::string stored_form(pg::Connection& session) {
  return session
      .run(R"(
      SELECT concat_ws(chr(10),
        ARRAY(SELECT (attname, atttypid, CASE WHEN atttypid IN (1083, 1114, 1184) AND atttypmod < 0 THEN 6 ELSE atttypmod END,
                attcollation, attnotnull, attidentity, atthasdef) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass AND conname <> 'convoy_primary_index' ORDER BY 1),
        ARRAY(SELECT concat(indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*')) FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1)))")
      .front()
      .text(0);
}

// Each case makes a table t and gives its SHOW TABLE, which must make the same table again.
TEST(Cases, ShownTables) {
  run_cases("shown_tables.txt", [](const std::string& input) {
    Script script;
    script.run(".SET TITLEDASHES OFF\n" + input);
    const auto shown = script.run("SHOW TABLE t;");
    const auto before = stored_form(script.session);
    script.run("DROP TABLE t;\n" + shown);
    EXPECT_EQ(script.run("SHOW TABLE t;"), shown);
    EXPECT_EQ(stored_form(script.session), before) << shown;
    return shown;
  });
}

}  // namespace
}  // namespace convoy::test
