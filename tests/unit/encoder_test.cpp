// Each native encoder against the server's own reading of the same text.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "common/convert/copy_rows.h"
#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/time_zone.h"
#include "tests/support/chance.h"
#include "tests/support/one_row.h"

namespace convoy::test {
namespace {

const std::string refused = "(refused)";

class Column {
 public:
  explicit Column(const std::string& type, const std::string& zone = "UTC",
                  Conversions conversions = {})
      : session_(Logon{.settings = {{"TimeZone", zone}, {"DateStyle", "ISO, YMD"}}}) {
    session_.run("CREATE TYPE pg_temp.mood AS ENUM ('a', 'a b', '')");
    session_.run("CREATE TEMP TABLE t (v " + type + ")");
    plan_.slots = {
        {"v", {Operation::Field}, catalog::require_table(session_, {"", "t"}).columns[0].type}};
    plan_.session_is_utc = zone == "UTC";
    plan_.conversions = conversions;
    if (!plan_.session_is_utc) plan_.zone = catalog::read_zone_offsets(session_);
  }

  std::string compute(const std::string& sql, const std::string& text) {
    return session_.run("SELECT " + sql, {text}).front().text(0);
  }

  std::string by_server(std::string_view text) {
    Buffer row;
    append_copy_text(row, text);
    row.append('\n');
    return store(row, CopyFormat::Text);
  }

  // A value that is not deferred to the server must never be refused by it.
  std::string by_convoy(std::string_view text, CopyFormat format, bool is_in_split = false) {
    // The fast path reads past the text, and must not mind the digits that it finds there.
    const auto split = std::string(text).append(2 * fast_path::slack, '7');
    const Value field(std::string_view(split).substr(0, text.size()));
    OneRow one(plan_, {&field, 1}, is_in_split ? split : std::string_view());
    Buffer row;
    const auto outcome = one.encode(CopyFormat::Binary, row);
    if (outcome == RowEncoder::Outcome::Rejected) {
      reason = one.encoder.take_cause().message;
      return refused;
    }
    const bool is_deferred = outcome == RowEncoder::Outcome::NeedsText;
    if (is_deferred) format = CopyFormat::Text;
    row.truncate(0);
    one.encode(format, row);
    const auto value = store(row, format);
    binary_values += format == CopyFormat::Binary && value != refused ? 1 : 0;
    const bool is_servers = plan_.slots[0].type.kind == TypeKind::Other;
    return value == refused && !is_deferred && !is_servers ? "(refused by the server only)" : value;
  }

  std::string reason;
  int binary_values = 0;

 private:
  std::string store(const Buffer& row, CopyFormat format) {
    try {
      session_.copy_in(fmt::format("COPY t FROM STDIN (FORMAT {})",
                                   format == CopyFormat::Text ? "text" : "binary"),
                       CopyRows(row.view(), format, 1).stream(0, 1));
    } catch (const pg::Error& error) {
      if (!error.refuses_row()) throw;
      return refused;
    }
    const auto result = session_.run("DELETE FROM t RETURNING v");
    return result.front().is_null(0) ? "(null)" : result.front().text(0);
  }

  pg::Connection session_;
  TargetPlan plan_;
};

using Text = std::function<std::string()>;
// What the server is given in place of the text, where the manual lists a difference.
using Equivalent = std::function<std::string(const std::string&)>;

std::string same(const std::string& text) { return text; }
std::string trimmed(const std::string& text) { return std::string(trim(text)); }

void expect_agreement(Column& column, const Text& draw, const Equivalent& equivalent,
                      bool may_be_stricter = false) {
  int accepted = 0;
  for_all([&]() -> std::string {
    const auto text = draw();
    const auto theirs = equivalent(text);
    const auto expected =
        theirs.empty() && equivalent(" ").empty() ? "(null)" : column.by_server(theirs);
    for (const auto& [format, is_in_split] : {std::pair(CopyFormat::Binary, true),
                                              {CopyFormat::Binary, false},
                                              {CopyFormat::Text, false}}) {
      const auto ours = column.by_convoy(text, format, is_in_split);
      if (ours == refused &&
          (may_be_stricter || column.reason.find("cannot hold") != std::string::npos)) {
        continue;
      }
      if (ours != expected) {
        return fmt::format("{} gives {}, but PostgreSQL gives {}", show_value(text), ours,
                           expected);
      }
      accepted += ours == refused ? 0 : 1;
    }
    return "";
  });
  EXPECT_GT(accepted, 30) << "too few of the drawn texts are values";
}

std::string digits(int most) {
  return some_of({"0", "0", "1", "2", "4", "5", "7", "9", "9", "9"}, most);
}
std::string padded(const std::string& text) {
  return one_of({"", "", "", " ", "\t "}) + text + one_of({"", "", "", " "});
}

// One time in `odds`, with a character put in or taken out.
std::string damaged(std::string text, const std::vector<std::string>& noise, int odds = 6) {
  if (between(1, odds) > 1) return text;
  return text.replace(between(0, static_cast<int>(text.size())), between(0, 1), some_of(noise, 1));
}

std::string number(int most_digits) {
  auto text = one_of({"", "", "-", "+"}) + digits(most_digits);
  if (between(0, 2) > 0) text += "." + digits(most_digits);
  if (between(0, 3) == 0) {
    text +=
        one_of({"e", "E", "e-", "e+"}) + one_of({"0", "1", "2", "3", "17", "38", "39", "45", "46",
                                                 "308", "309", "324", "9999", "200000", ""});
  }
  if (between(0, 15) == 0) {
    text = one_of({"NaN", "nan", "Infinity", "-inf", "+INF", "infinit", "3.4028235e38",
                   "1.7976931348623159e308", "4.9e-324", "2e-324"});
  }
  return padded(damaged(text, {".", "-", ",", "z"}));
}

TEST(Encoder, Integers) {
  for (const char* type : {"smallint", "integer", "bigint"}) {
    Column column(type);
    const auto draw = [] {
      const auto edge = one_of({"32767", "32768", "32769", "2147483647", "2147483648", "2147483649",
                                "9223372036854775807", "9223372036854775808", "9223372036854775809",
                                "18446744073709551617"});
      const auto whole =
          between(0, 2) == 0 ? some_of({"0"}, 4) + edge : digits(between(0, 2) == 0 ? 17 : 6);
      return padded(damaged(one_of({"", "-", "+"}) + whole +
                                one_of({"", "", "", ".", ".0", ".000", ".5", ".01", "e2"}),
                            {".", "-", ",", " ", "z"}));
    };
    expect_agreement(column, draw, [](const std::string& text) {
      auto value = trimmed(text);
      const size_t point = value.find('.');
      if (point == std::string::npos ||
          value.find_first_not_of('0', point + 1) != std::string::npos) {
        return value;
      }
      const auto whole = value.substr(0, point);
      if (whole.ends_with(' ')) return value;
      return whole.find_first_of("0123456789") != std::string::npos
                 ? whole
                 : whole + value.substr(point + (point + 1 < value.size() ? 1 : 0));
    });
  }
}

TEST(Encoder, Numerics) {
  for (const char* type :
       {"numeric", "numeric(5,2)", "numeric(3,3)", "numeric(4)", "numeric(38,10)"}) {
    Column column(type);
    expect_agreement(
        column, [] { return number(between(0, 3) == 0 ? 30 : between(3, 9)); }, trimmed);
  }
}

// Rich in halves, and in nines that carry.
std::string valid_number() {
  return one_of({"", "-", "+"}) + some_of({"0", "1", "2", "9", "9"}, 3) + one_of({"0", "1", "9"}) +
         "." + some_of({"0", "2", "5", "9", "9"}, 3) + one_of({"", "5", "5", "500", "501", "49"}) +
         one_of({"", "", "", "e1", "e-1", "E-4", "e+2"});
}

TEST(Encoder, HalvesGoToTheEvenDigit) {
  for (const int scale : {0, 2, 3}) {
    Column column(fmt::format("numeric({},{})", scale + 3, scale), "UTC",
                  {.is_teradata = true, .rounds_to_even = true});
    const auto sql = fmt::format(
        "CASE WHEN abs(v * 1e{0} % 2) = 0.5 THEN trunc(v, {0}) ELSE round(v, {0}) END "
        "FROM CAST($1 AS numeric) AS v",
        scale);
    expect_agreement(column, valid_number, [&](const std::string& text) {
      return text == " " ? "" : column.compute(sql, text);
    });
  }
}

TEST(Encoder, HalvesGoUpAsOnTheServer) {
  Column column("numeric(5,2)", "UTC", {.is_teradata = true});
  expect_agreement(column, valid_number, trimmed);
}

TEST(Encoder, FractionsAreCutTowardsZero) {
  Column column("smallint", "UTC", {.is_teradata = true, .is_lossy = true});
  expect_agreement(column, valid_number, [&](const std::string& text) {
    return text == " " ? "0" : column.compute("trunc($1::numeric)", text);
  });
}

TEST(Encoder, LongTextIsCutAsByACast) {
  for (const std::string type : {"varchar(4)", "char(4)"}) {
    Column column(type, "UTC", {.is_teradata = true, .is_lossy = true});
    expect_agreement(
        column,
        [] {
          return some_of({"a", " ", "é", "語", "\\", "\t"}, 8);
        },
        [&](const std::string& text) { return column.compute("$1::text::" + type, text); });
  }
}

TEST(Encoder, NumbersThatTheServerPrintsWithMarksKeepTheirValues) {
  for (const char* type : {"bigint", "numeric", "numeric(12,2)", "double precision"}) {
    Column column(type, "UTC", {.is_teradata = true, .rounds_to_even = true});
    std::string plain;
    const auto draw = [&] {
      plain = one_of({"", "-"}) + "1" + digits(8) + one_of({".00", ".00", ".25"});
      const auto picture = one_of({"999,999,990.00MI", "S999,999,990.00", "SG$999,999,990.00",
                                   "FM$999,999,990.00", "FM999999990.00S"});
      return column.compute(fmt::format("to_char($1::numeric, '{}')", picture), plain);
    };
    expect_agreement(column, draw, [&](const std::string& /*text*/) {
      const bool is_whole = type == std::string("bigint") && plain.ends_with(".00");
      return is_whole ? plain.substr(0, plain.size() - 3) : plain;
    });
  }
}

TEST(Encoder, AnExactCheckNeitherRoundsNorCuts) {
  const auto check = [](const ValueType& type, const std::string& text) {
    const Expression expression{.operation = Operation::Cast,
                                .operands = {{Operation::Literal, {}, text}},
                                .index = exact_cast,
                                .type = type};
    Evaluator evaluator(expression, {{true, true, true}});
    const auto value = evaluator.evaluate({}, std::array<RowNumber, 1>{})[0];
    return value.is(Datum::Kind::Refused) ? refused : std::string(Arena().text_of(value));
  };
  EXPECT_EQ(check({TypeKind::Numeric, (7 << 16 | 2) + 4, "", true}, "1,001.125-"), "-1001.125");
  EXPECT_EQ(check({TypeKind::Int4, -1, "", true}, "9.5"), refused);
  EXPECT_EQ(check({TypeKind::Text, 3 + 4}, "abcd"), refused);
}

TEST(Encoder, Floats) {
  for (const char* type : {"real", "double precision"}) {
    Column column(type);
    expect_agreement(
        column,
        [] { return between(0, 30) == 0 ? "0x1.8p1" : number(between(0, 1) == 0 ? 25 : 3); },
        trimmed);
  }
}

TEST(Encoder, Booleans) {
  Column column("boolean");
  expect_agreement(
      column,
      [] {
        return padded(damaged(one_of({"t", "TRUE", "tru", "f", "False", "y", "yes", "n", "no", "o",
                                      "on", "of", "OFF", "1", "0", "2"}),
                              {"e", "0"}));
      },
      trimmed);
}

TEST(Encoder, Texts) {
  for (const char* type : {"text", "varchar(4)", "char(4)"}) {
    Column column(type);
    expect_agreement(
        column,
        [] {
          return some_of({"a", "é", "語", "😀", " ", " ", "\\", "\t", "\n", "\\N"}, 7);
        },
        same);
  }
}

TEST(Encoder, Uuids) {
  Column column("uuid");
  const auto draw = [] {
    std::string text;
    for (int group = 0; group < 8; ++group) {
      text += one_of({"a0eF", "0000", "9C0b", "ffff"}) + (group < 7 ? one_of({"", "-"}) : "");
    }
    return padded(damaged(between(0, 3) == 0 ? "{" + text + "}" : text, {"-", "g", "0", "}"}, 3));
  };
  expect_agreement(column, draw, trimmed);
}

TEST(Encoder, Bytes) {
  Column column("bytea");
  expect_agreement(
      column,
      [] {
        return "\\x" + some_of({"00", "fF", "7a", "c3", " ", "\n", "0", "g"}, 4);
      },
      same);
  expect_agreement(
      column,
      [] {
        return some_of({"a", "é", " ", "\\\\", "\\000", "\\377", "\\400", "\\12", "\\"}, 4);
      },
      same);
}

std::string date() {
  const auto year = between(0, 3) > 0 ? fmt::format("{:04}", between(0, 2400))
                                      : one_of({"1900", "2000", "2024", "9999", "4713", "4714",
                                                "294276", "294277", "5874897", "5874898"});
  const int month = between(0, 3) == 0 ? 2 : between(0, 13);
  const int day = between(0, 1) == 0 ? between(28, 32) : between(0, 31);
  if (year.size() == 4 && between(0, 7) == 0) return fmt::format("{}{:02}{:02}", year, month, day);
  return between(0, 5) == 0 ? fmt::format("{}-{}-{}", year, month, day)
                            : fmt::format("{}-{:02}-{:02}", year, month, day);
}

std::string time_of_day() {
  if (between(0, 9) == 0) {
    return one_of({"24:00:00", "24:00:01", "23:59:60", "23:59:60.5", "23:59:59.9999995", "12:00 AM",
                   "12:30 pm", "13:00 PM", "00:00"});
  }
  auto text = fmt::format("{:02}:{:02}", between(0, 24), between(0, 60));
  if (between(0, 5) > 0) {
    text += fmt::format(":{:02}", between(0, 61)) +
            (between(0, 1) == 0 ? "." + one_of({"0", "5", "9"}) + digits(8) : "");
  }
  return text;
}

std::string zone() {
  return one_of({"", "", "", "Z", "+00", " UTC", "-05", "+0530", " +05:30", "-00:00:30", "+15:59",
                 "+16", " Asia/Tokyo", " Nowhere"});
}

std::string timestamp() {
  if (between(0, 30) == 0) return one_of({"infinity", "-infinity", "Infinity"});
  return date() + (between(0, 5) > 0 ? one_of({" ", " ", "T"}) + time_of_day() + zone() : "") +
         one_of({"", "", "", "", " BC"});
}

TEST(Encoder, Dates) {
  Column column("date");
  expect_agreement(
      column,
      [] {
        return padded(date() + one_of({"", "", "", " BC", " 00:00:00", "T00:00Z"}));
      },
      trimmed);
}

TEST(Encoder, Times) {
  for (const char* type : {"time", "time(2)"}) {
    Column column(type);
    expect_agreement(
        column,
        [] {
          return padded(time_of_day() + one_of({"", "", "Z", "+00:00"}));
        },
        trimmed);
  }
}

TEST(Encoder, Timestamps) {
  for (const auto& [type, session_zone] : {std::pair{"timestamp", "UTC"},
                                           {"timestamp(3)", "UTC"},
                                           {"timestamptz", "UTC"},
                                           {"timestamptz", "America/New_York"}}) {
    Column column(type, session_zone);
    expect_agreement(
        column, [] { return padded(timestamp()); }, trimmed);
  }
}

// The server reads many more forms than ISO, so here only what Convoy accepts is compared.
TEST(Encoder, LocalTimesAroundEachChangeOfTheZone) {
  for (const char* zone :
       {"America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia"}) {
    Column column("timestamptz", zone);
    pg::Connection session(Logon{.settings = {{"TimeZone", zone}}});
    const auto starts = catalog::read_zone_offsets(session).local_starts;
    const auto draw = [&] {
      const int64_t seconds = starts.at(between(0, static_cast<int>(starts.size()) - 1)) +
                              between(-5, 5) * int64_t{1800} + between(-1, 1);
      return column.compute("timestamp '2000-01-01' + $1 * interval '1 second'",
                            std::to_string(seconds));
    };
    expect_agreement(column, draw, trimmed);
    EXPECT_GT(column.binary_values, 400);
  }
}

TEST(Encoder, TypesThatOnlyTheServerJudges) {
  const auto array = [](const std::vector<std::string>& elements) {
    return [=] {
      std::vector<std::string> items(between(0, 3));
      for (auto& item : items) {
        item = between(0, 5) == 0 ? one_of({"NULL", "null", "\"NULL\""}) : one_of(elements);
      }
      return damaged('{' + join(items, ",") + '}', {" ", ",", "{", "}", "\"", "\\"});
    };
  };
  const std::vector<std::pair<std::string, Text>> types{
      {"pg_temp.mood",
       [] {
         return one_of({"a", "a b", "", "A", "a "});
       }},
      {"json",
       [] {
         return one_of({"{\"a\":  1}", "[", " 1", ""});
       }},
      {"jsonb",
       [] {
         return one_of({"{\"a\":  1}", "[", " 1", ""});
       }},
      {"inet",
       [] {
         return damaged(
             one_of({"10.0.0.1", "1.2.3.4/24", "::1", "2001:db8::/32", "::ffff:1.2.3.4"}),
             {"0", "/", ".", ":", "9", " "}, 3);
       }},
      {"interval",
       [] {
         return damaged(one_of({"", "1 year ", "2 years 11 mons "}) +
                            one_of({"", "1 day ", "40 days "}) +
                            one_of({"00:00:01", "100:59:59.25", "3 days"}),
                        {"0", "-", ".", ":", "s", "9"}, 3);
       }},
      {"integer[]", array({"1", "-20", "\"3\"", "12.0", "99999999999"})},
      {"varchar(3)[]", array({"a", "a b", "\"\"", "\"a\\\"\"", "\"é,}\"", "abcd"})},
      {"numeric(3,1)[]", array({"1.25", "-0", "NaN", "100"})},
      {"date[]", array({"2024-02-29", "\"2023-02-29\"", "infinity"})},
      {"pg_temp.mood[]", array({"a", "\"a b\"", "b"})}};
  for (const auto& [type, draw] : types) {
    SCOPED_TRACE(type);
    Column column(type);
    expect_agreement(column, draw, type == "interval" ? trimmed : same);
    EXPECT_GT(column.binary_values, 100);
  }
}

TEST(Encoder, DamagedDatesAreNeverMisread) {
  for (const char* type : {"date", "timestamp", "timestamptz"}) {
    Column column(type);
    expect_agreement(
        column,
        [] {
          return damaged(between(0, 1) == 0 ? date() : timestamp(),
                         {"0", "1", "-", ":", " ", ".", "/"}, 2);
        },
        trimmed, true);
  }
}

TEST(Encoder, RefusesWhatTheServerWouldCutOrGuess) {
  for (const auto& [type, text] : {std::pair{"date", "2024-01-02 10:00"},
                                   {"date", "01/02/2024"},
                                   {"date", "today"},
                                   {"timestamp", "2024-01-02 10:00+05"},
                                   {"time", "10:00-03"},
                                   {"integer", "9.5"},
                                   {"text", "a\xFF"}}) {
    EXPECT_EQ(Column(type).by_convoy(text, CopyFormat::Binary), refused) << text;
  }
}

}  // namespace
}  // namespace convoy::test
