// Record formats and field types, written and read.
#include "tests/support/records.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "common/formats/field_layout.h"
#include "common/formats/record_reader.h"
#include "common/pg/connection.h"
#include "common/text.h"
#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/layout/reader.h"
#include "coordinator/plan/layout/schema.h"
#include "tests/support/cases.h"
#include "tests/support/chance.h"

namespace convoy::test {
namespace {

using enum RecordFormat;
using testing::HasSubstr;

constexpr std::array fixed_formats{Text, Binary, Binary4, Formatted, Formatted4, Unformatted};

// Pairs of hexadecimal digits, and text in apostrophes.
std::string bytes_of(std::string_view spelling) {
  std::string bytes;
  for (; !spelling.empty(); spelling = trim(spelling)) {
    const size_t end = spelling[0] == '\'' ? spelling.find('\'', 1) + 1 : 2;
    bytes += spelling[0] == '\''
                 ? std::string(spelling.substr(1, end - 2))
                 : std::string(
                       1, static_cast<char>(hex_value(spelling[0]) * 16 + hex_value(spelling[1])));
    spelling.remove_prefix(end);
  }
  return bytes;
}

std::string spell(std::string_view bytes) {
  if (bytes.size() > 2 &&
      std::all_of(bytes.begin(), bytes.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
    return fmt::format("'{}'", bytes);
  }
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02X} ", byte & 0xFF);
  return std::string(trim(text));
}

Row row_of(const std::string& text) {
  Row row;
  std::istringstream values(text);
  for (std::string value; std::getline(values, value, ';');) {
    row.push_back(value == "NULL" ? std::nullopt : std::optional(replace_all(value, "\\n", "\n")));
  }
  return row;
}

// The first line has a format, then perhaps `indicators` or a character set, then a schema. Each
// other is `read` and bytes, or `write` and values between semicolons, which are also read back.
std::string run_record_case(const std::string& input) {
  std::istringstream lines(input);
  std::string word;
  std::string line;
  WriterPlan plan;
  for (lines >> word; plan::name_of(plan.format) != word;) {
    plan.format = static_cast<RecordFormat>(static_cast<int>(plan.format) + 1);
  }
  while ((lines >> std::ws).peek() != '(' && lines.peek() != 'A' && lines >> word) {
    if (word == "indicators") {
      plan.has_indicators = true;
    } else {
      plan.charset = word;
    }
  }
  std::getline(lines, line);
  plan.fields = fields_of(line, plan.format, plan.charset);
  auto reader = reader_for(plan);
  reader.job_id = "night-7";
  std::string out;
  while (lines >> word && lines.ignore() && std::getline(lines, line)) {
    try {
      const auto bytes = word == "read" ? bytes_of(line) : write_rows(plan, {row_of(line)});
      if (word != "read") out += spell(bytes) + " ";
      out += std::string(trim(read_bytes(reader, bytes))) + '\n';
    } catch (const Failure& failure) {
      out += failure.what() + std::string("\n");
    }
  }
  return out;
}

TEST(Cases, Records) { run_cases("records.txt", run_record_case); }

std::string digits(int most) {
  return std::to_string(between(1, 9)) + some_of({"0", "1", "5", "9"}, most - 1);
}
std::string sign() { return one_of({"", "-"}); }
std::string date(int from, int to) {
  return fmt::format("{:04}-{:02}-{:02}", between(from, to), between(1, 12), between(1, 28));
}
std::string time() {
  return fmt::format("{:02}:{:02}:{:02}{}", between(0, 23), between(0, 59), between(0, 59),
                     one_of({"", ".5", ".013"}));
}
std::string zone() { return one_of({"+00:00", "+05:30", "-03:30", "-11:00"}); }
std::string words() { return some_of({"a", "é", " ", "'", "|"}, 4) + "z"; }
std::string hex() { return "\\x" + some_of({"00", "0a", "0d", "ff"}, 9); }

struct Type {
  std::string declared;
  std::function<std::string()> draw;
};

const std::vector<Type> types = {
    {"CHAR(30)", words},
    {"ANSIDATE", [] { return date(1, 9999); }},
    {"TIME(3)", time},
    {"TIME WITH TIME ZONE", [] { return time() + zone(); }},
    {"TIMESTAMP(4)", [] { return date(1, 9999) + " " + time(); }},
    {"TIMESTAMP WITH TIME ZONE", [] { return date(1, 9999) + " " + time() + zone(); }},
    {"INTERVAL HOUR(4) TO SECOND(3)", [] { return sign() + digits(2) + time(); }},
    {"INTERVAL YEAR(4) TO MONTH",
     [] { return fmt::format("-{} years -{} mons", digits(4), between(1, 11)); }},
    // Text takes only those above.
    {"VARCHAR(40)",
     [] {
       return some_of({"a", "é", " ", "\n", "\r"}, 9);
     }},
    {"CLOB(1M)", words},
    {"BYTE(2)",
     [] {
       return "\\x0a" + one_of({"00", "ff"});
     }},
    {"VARBYTE(9)", hex},
    {"BLOB", hex},
    {"BYTEINT", [] { return std::to_string(between(-128, 127)); }},
    {"SMALLINT", [] { return std::to_string(between(-32768, 32767)); }},
    {"INTEGER", [] { return sign() + digits(9); }},
    {"BIGINT", [] { return sign() + digits(18); }},
    {"DECIMAL(2,2)", [] { return fmt::format("{}0.{:02}", sign(), between(1, 99)); }},
    {"DECIMAL(18)", [] { return sign() + digits(18); }},
    {"DECIMAL(38,3)", [] { return sign() + digits(35) + ".050"; }},
    {"NUMBER",
     [] {
       return sign() + digits(30) + one_of({"", "000", ".001"});
     }},
    {"FLOAT",
     [] {
       return sign() + one_of({"0", "0.1", "1e+300", "5e-324", "Infinity", digits(15)});
     }},
    {"INTDATE", [] { return date(1, 9999); }},
    {"PERIOD(DATE)", [] { return "[" + date(1, 1999) + "," + date(2000, 9999) + ")"; }},
    {"PERIOD(TIME(3) WITH TIME ZONE)",
     [] { return "[" + time() + zone() + "," + time() + zone() + ")"; }},
    {"PERIOD(TIMESTAMP)",
     [] {
       return fmt::format(R"(["{} {}","{} {}"))", date(1, 1999), time(), date(2000, 9999), time());
     }},
};
constexpr int text_types = 8;

struct Drawn {
  WriterPlan plan;
  std::vector<Row> rows;
};

Drawn draw_file() {
  WriterPlan plan{.format = fixed_formats.at(between(0, 5)),
                  .charset = one_of({"", "", "UTF-16", "UTF-16BE", "CP1252", "IBM037"}),
                  .has_indicators = between(0, 1) == 1};
  std::vector<Row> rows(between(0, 4));
  std::string columns;
  for (int column = between(1, 10); column > 0; --column) {
    const auto& type =
        types[between(0, (plan.format == Text ? text_types : static_cast<int>(types.size())) - 1)];
    columns += fmt::format("c{} {},", column, type.declared);
    for (auto& row : rows) {
      row.push_back(plan.has_indicators && between(0, 2) == 0 ? std::nullopt
                                                              : std::optional(type.draw()));
    }
  }
  plan.fields = fields_of("(" + columns + ")", plan.format, plan.charset);
  return {plan, rows};
}

TEST(Records, ReadBackAsWrittenInSplitsOfAnySize) {
  for_all([]() -> std::string {
    const auto [plan, rows] = draw_file();
    const auto bytes = write_rows(plan, rows);
    std::string expected;
    for (const auto& row : rows) expected += show(row);
    auto reader = reader_for(plan);
    for (const int size : {1, between(2, 60), between(60, 400), 9999}) {
      reader.split_bytes = size;
      const auto result = read_bytes(reader, bytes);
      if (result != expected) {
        return fmt::format("{} gives\n{}\nand not\n{}", spell(bytes), result, expected);
      }
    }
    return "";
  });
}

TEST(Records, AFileCutOffAnywhereGivesWholeRecordsOrSaysWhere) {
  for (const auto format : {Binary, Binary4, Formatted, Formatted4, Unformatted}) {
    const WriterPlan plan{
        .format = format,
        .fields = fields_of("(a INTEGER, b VARCHAR(9), c NUMBER, d CLOB)", format),
        .has_indicators = true};
    const Row row{"7", "ab", "1.5", "text"};
    const auto record = write_rows(plan, {row});
    auto reader = reader_for(plan);
    for (size_t size = 1; size < record.size(); ++size) {
      reader.split_bytes = size;
      EXPECT_EQ(read_bytes(reader, record + record), show(row) + show(row));
      EXPECT_THAT(read_bytes(reader, record + record.substr(0, size)),
                  HasSubstr("file:2: record 2, byte offset "));
    }
  }
}

// So an error file made of such records loses nothing.
TEST(Records, EachByteOfADamagedFileBelongsToOneRecord) {
  for_all([]() -> std::string {
    const auto [plan, rows] = draw_file();
    auto bytes = write_rows(plan, rows);
    if (bytes.empty() || is_text_file(plan)) return "";
    bytes[between(0, static_cast<int>(bytes.size()) - 1)] = static_cast<char>(between(0, 255));
    const auto reader_plan = reader_for(plan);
    const auto reader = make_reader(reader_plan);
    reader->open({}, bytes);
    size_t accounted = 0;
    for (RecordReader::Record record; reader->next(record);) {
      accounted += record.text.size();
      if (record.shape == RecordReader::Shape::Malformed &&
          !record.problem.starts_with("record ")) {
        return record.problem;
      }
    }
    return plan.format == Text || accounted == bytes.size() ? "" : "some bytes belong to no record";
  });
}

TEST(Records, DelimitedReadsBackOrIsRefused) {
  for_all([]() -> std::string {
    WriterPlan plan{.fields = std::vector<SchemaField>(between(1, 3), {"f"}),
                    .dialect = {.delimiter = one_of({",", "||", "¦", "|a|", "\t"}),
                                .delimiter_escape = one_of({"", "\\"}),
                                .quoting = static_cast<Quoting>(between(0, 2)),
                                .quote_escape = one_of({"", "\\"})},
                    .charset = one_of({"", "", "UTF-16", "CP1252"})};
    auto& dialect = plan.dialect;
    if (between(0, 2) == 0) {
      std::tie(dialect.open_quote, dialect.close_quote) = std::pair("«", one_of({"»", ">>"}));
    }
    for (int tries = 0; tries < 4; ++tries) {
      Row row;
      Row expected;
      for (size_t i = 0; i < plan.fields.size(); ++i) {
        const auto text = some_of({"a", "a", "é", " ", "\\", "|", ">", "\n", "\r",
                                   dialect.delimiter, dialect.open_quote, dialect.close_quote},
                                  3);
        row.push_back(between(0, 5) == 0 ? std::nullopt : std::optional(text));
        expected.push_back(text.empty() && dialect.quoting == Quoting::No ? std::nullopt
                                                                          : row.back());
      }
      try {
        const auto bytes = write_rows(plan, {row, row});
        const auto result = read_bytes(reader_for(plan), bytes);
        if (result != show(expected) + show(expected)) return printable(bytes) + " gives " + result;
      } catch (const Failure& failure) {
        const bool may_refuse = dialect.quoting == Quoting::No || dialect.close_quote == ">>";
        if (!may_refuse || std::string(failure.what()).find("QuotedData") == std::string::npos) {
          return failure.what();
        }
      }
    }
    return "";
  });
}

TEST(Records, PostgresReadsWhatIsWrittenAsCsvAndAsCopyText) {
  pg::Connection session(Logon{});
  session.run("CREATE TEMP TABLE t (v text)");
  for_all([&]() -> std::string {
    const bool is_csv = between(0, 1) == 0;
    const WriterPlan plan{.format = is_csv ? Delimited : CopyText,
                          .fields = {{"v"}},
                          .dialect = {.delimiter = ",", .quoting = Quoting::Optional}};
    std::vector<Row> rows(4, {std::nullopt});
    std::string expected;
    for (auto& row : rows) {
      if (between(0, 5) > 0) {
        row = {some_of({"a", "語", " ", ",", "\"", "\n", "\r", "\t", "\\", "\\.", "\\N"}, 3)};
      }
      expected += show(row);
    }
    const auto bytes = write_rows(plan, rows);
    session.copy_in(fmt::format("COPY t FROM STDIN (FORMAT {})", is_csv ? "csv" : "text"), {bytes});
    std::string stored;
    for (const auto& row : session.run("DELETE FROM t RETURNING coalesce('[' || v || ']', '-')")) {
      stored += row.text(0) + '\n';
    }
    const auto read = read_bytes(reader_for(plan), bytes);
    return stored == expected && read == expected ? ""
                                                  : printable(bytes) + " gives " + stored + read;
  });
}

TEST(Records, GeneratedSchemasCarryEveryTypeThroughEveryFormat) {
  pg::Connection session(Logon{.settings = {{"TimeZone", "Asia/Kolkata"}}});
  session.run(R"(CREATE TEMP TABLE t AS SELECT true a, (-32768)::int2 b, (-2147483648)::int4 c,
    (-9223372036854775808)::int8 d, 0.1::float4 e, -2.2250738585072014e-308::float8 f, -0.12345::numeric(5,5) g,
    1.50::numeric h, 1e45::numeric(50) i, date '0001-01-01' j, time '24:00' k, timetz '01:02:03.4-08' l,
    timestamp(2) '2024-02-29 01:02:03.45' m, timestamptz '1800-01-01 00:00+00' n, '語語'::char(2) o,
    'é'::varchar(1) p, ' a'::text q, '\x000a'::bytea r, gen_random_uuid() s, '{"a": [1]}'::jsonb u,
    interval '-1 year 2 days -00:00:03' v, daterange('2024-01-01', NULL) w, ARRAY[1, NULL] x, NULL::int y)");
  const auto columns = catalog::require_table(session, {"", "t"}).columns;
  Row row;
  for (const auto& column : columns) {
    const auto result =
        session.run(fmt::format("SELECT concat({0}), {0} IS NULL FROM t", column.name));
    row.push_back(result.front().flag(1) ? std::nullopt : std::optional(result.front().text(0)));
  }
  for (const auto format : fixed_formats) {
    for (const std::string charset : {"", "UTF-16"}) {
      WriterPlan out{.format = format, .charset = charset, .has_indicators = true};
      auto in = reader_for(out);
      for (const auto& column : columns) {
        out.fields.push_back(plan::field_for(column.name, column.type, CopyText, {charset}));
        in.fields.push_back(plan::field_for(column.name, column.type, format, {charset}));
      }
      plan::check_fields(in);
      const auto bytes = write_rows(out, {row});
      const auto reader = make_reader(in);
      reader->open({}, bytes);
      RecordReader::Record record;
      ASSERT_TRUE(reader->next(record));
      Row back;
      for (const auto& value : record.fields) {
        back.push_back(value ? std::optional(std::string(*value)) : std::nullopt);
      }
      session.copy_in("COPY t FROM STDIN",
                      {write_rows({.format = CopyText, .fields = out.fields}, {back})});
    }
  }
  EXPECT_EQ(session.run("SELECT count(*) || ' ' || count(DISTINCT t::text) FROM t").front().text(0),
            "13 1");
}

TEST(Records, AnyColumnReadsAnIntervalAsTheSameValue) {
  pg::Connection session(Logon{});
  const ReaderPlan plan{.fields = fields_of("(v INTERVAL DAY TO MINUTE)", Text), .format = Text};
  const auto shown = read_bytes(plan, "-12 04:30");
  const auto text = shown.substr(1, shown.size() - 3);
  for (const std::string type :
       {"interval", "interval day to minute", "interval minute to second"}) {
    EXPECT_EQ(session.run(fmt::format("SELECT extract(epoch FROM '{}'::{})::int", text, type))
                  .front()
                  .integer(0),
              -((12 * 24 + 4) * 60 + 30) * 60);
  }
}

TEST(Records, TextMayBePaddedOrCutOnlyIfTheScriptSaysSo) {
  ReaderPlan plan{.fields = fields_of("(a CHAR(2), b CHAR(3), c ANSIDATE)", Text), .format = Text};
  plan.missing_fields = plan.excess_fields = Tolerance::Accept;
  EXPECT_EQ(read_bytes(plan, "abc\nabcde2024-02-29xx"), "[ab][c]-\n[ab][cde][2024-02-29]\n");
}

TEST(Records, AVardateOfTypeTextIsInFormatOut) {
  ReaderPlan plan{
      .fields =
          fields_of("(d VARDATE(30) FORMATIN('YYYYMMDDHHMI') FORMATOUT('EEE,BDDBMMMMBYYBHH:MIT'))",
                    Delimited)};
  plan.fields[0].type = SchemaField().type;
  EXPECT_EQ(read_bytes(plan, "202402290005"), "[Thu, 29 February 24 12:05AM]\n");
}

TEST(Records, OnlyWhatIsNewHasFingerprints) {
  const auto of = [](RecordFormat format, const std::string& columns) {
    return plan::fingerprints_of(
        ReaderPlan{.fields = fields_of(columns, format), .format = format});
  };
  EXPECT_TRUE(of(Delimited, "(a INTEGER, b CHAR(3), c DECIMAL(99))").empty());
  EXPECT_EQ(of(Binary, "(a VARCHAR(3))"), of(Binary, "(a VARCHAR(4))"));
  EXPECT_NE(of(Binary, "(a CHAR(3))"), of(Binary, "(a CHAR(4))"));
  EXPECT_NE(of(Binary, "(a DECIMAL(5,1))"), of(Binary, "(a DECIMAL(5,2))"));
  EXPECT_NE(of(Binary, "(a CHAR(3))"), of(Formatted, "(a CHAR(3))"));
}

}  // namespace
}  // namespace convoy::test
