#include <fmt/core.h>
#include <gtest/gtest.h>

#include "common/charset.h"
#include "common/formats/delimited/delimited_reader.h"
#include "common/formats/delimited/marks.h"
#include "common/formats/splitter.h"
#include "common/text.h"
#include "tests/support/chance.h"
#include "tests/support/scratch_file.h"

namespace convoy::test {
namespace {

ReaderPlan plan_of(size_t fields, Dialect dialect = {}) {
  return {std::move(dialect), std::vector<SchemaField>(fields, {"f"})};
}
Dialect csv() { return {.delimiter = ",", .quoting = Quoting::Optional}; }

// Each record as "line: [field][field]", with - for NULL; or the failure that ends the file.
std::string read_all(const ReaderPlan& plan, const std::string& content,
                     uint64_t skip_records = 0) {
  const ScratchFile file(content);
  std::string out;
  try {
    Splitter splitter(plan, {0, file.path, skip_records});
    DelimitedReader reader(plan);
    for (bool ended = false; !ended;) {
      Buffer held;
      const auto [split, ends_file, skip_left] = splitter.cut(held);
      ended = ends_file;
      reader.open(split, split.held
                             ? held.view()
                             : std::string_view(content).substr(split.id.byte_offset, split.bytes));
      for (DelimitedReader::Record record; reader.next(record); out += '\n') {
        out += fmt::format("{}: ", record.line);
        if (record.shape == DelimitedReader::Shape::Malformed) {
          out += "malformed " + std::string(record.text);
        }
        for (const auto& field : record.shape == DelimitedReader::Shape::Malformed
                                     ? std::span<const Value>()
                                     : record.fields) {
          out += field ? fmt::format("[{}]", *field) : "-";
        }
      }
      if (reader.lines() != split.lines) {
        return "the splitter and the reader count lines differently";
      }
    }
  } catch (const Failure& failure) {
    return replace_all(failure.what(), file.path, "file");
  }
  return out;
}

Dialect any_dialect() {
  Dialect dialect{.delimiter = one_of({",", "||", "¦"}),
                  .delimiter_escape = one_of({"", "\\"}),
                  .quoting = static_cast<Quoting>(between(0, 2)),
                  .quote_escape = one_of({"", "\\"}),
                  .trim_leading = between(0, 3) == 0,
                  .trim_trailing = between(0, 3) == 0,
                  .merges_delimiters = between(0, 5) == 0};
  dialect.has_backslash_escapes =
      dialect.delimiter_escape.empty() && dialect.quote_escape.empty() && between(0, 1) == 0;
  if (between(0, 3) == 0) std::tie(dialect.open_quote, dialect.close_quote) = std::pair("«", "»");
  return dialect;
}

TEST(Delimited, SplitsOfAnySizeGiveTheSameRecords) {
  for_all([]() -> std::string {
    auto plan = plan_of(between(1, 3), any_dialect());
    plan.excess_fields = plan.missing_fields = Tolerance::Accept;
    const auto& dialect = plan.dialect;
    const auto content =
        some_of({"a", "é", " ", "\\", "|", "\n", "\n", "\r\n", "\r", dialect.delimiter,
                 dialect.delimiter, dialect.open_quote, dialect.close_quote},
                90);
    const auto skip = between(0, 2);
    const auto straight = read_all(plan, content, skip);
    for (plan.split_bytes = 1; plan.split_bytes <= content.size();
         plan.split_bytes += 1 + plan.split_bytes / 12) {
      if (const auto cut = read_all(plan, content, skip); cut != straight) {
        return fmt::format("{} in splits of {} gives\n{}\nand not\n{}", printable(content),
                           plan.split_bytes, cut, straight);
      }
    }
    return "";
  });
}

TEST(Delimited, ReadsBackWhatACsvWriterWrote) {
  for_all([]() -> std::string {
    auto plan = plan_of(3, csv());
    const auto line_end = one_of({"\n", "\r\n"});
    std::string content;
    std::string expected;
    for (int records = between(1, 8); records > 0; --records) {
      expected += fmt::format("{}: ", std::count(content.begin(), content.end(), '\n') + 1);
      for (const auto& after : {std::string(","), std::string(","), line_end}) {
        const auto value =
            some_of({"a", "語", " ", ",", "\"", "\n", "\r\n", "\\", std::string(70, 'x')}, 4);
        const bool quoted = value.find_first_of(",\r\n") != std::string::npos ||
                            value.starts_with('"') || between(0, 2) == 0;
        content += (quoted ? '"' + replace_all(value, "\"", "\"\"") + '"' : value) + after;
        expected += value.empty() && !quoted ? "-" : "[" + value + "]";
      }
      expected += '\n';
    }
    plan.split_bytes = between(1, 200);
    plan.charset = one_of({"", "", "UTF-16BE", "EUC-JP"});
    if (between(0, 1) == 0) content.resize(content.size() - line_end.size());
    const auto result =
        read_all(plan, plan.charset.empty() ? content : Charset(plan.charset).encode(content));
    return result == expected
               ? ""
               : fmt::format("{} gives\n{}\nand not\n{}", printable(content), result, expected);
  });
}

TEST(Delimited, LineEnds) {
  EXPECT_EQ(read_all(plan_of(2),
                     "\xEF\xBB\xBF"
                     "a|b\r\n\n \nc|\rd\ne|f"),
            "1: [a][b]\n4: [c][\rd]\n5: [e][f]\n");
  EXPECT_EQ(read_all(plan_of(2), "a|b\rc|d\r\ne|f\ng|h\r"),
            "1: [a][b]\n2: [c][d]\n3: [e][f]\n4: [g][h]\n");
  EXPECT_EQ(read_all(plan_of(1), "a\n\nb\n"), "1: [a]\n2: -\n3: [b]\n");
}

TEST(Delimited, QuotesMeanSomethingOnlyAtTheStartOfAField) {
  EXPECT_EQ(read_all(plan_of(2, csv()), "1,5\" pipe\n2,\"\"\n3,\"b\"x\n4,\"open"),
            "1: [1][5\" pipe]\n2: [2][]\n3: malformed 3,\"b\"x\n4: malformed 4,\"open\n");
  EXPECT_EQ(read_all(plan_of(2, csv()), "1,a\n2,\"open\n3,c\n"),
            "file:2: field f: the quote that opens here is never closed");
}

TEST(Delimited, ASkippedRowCannotSwallowData) {
  EXPECT_EQ(read_all(plan_of(2, csv()), "\"Title\n1,a\n2,\"b\"\n3,c\n", 1),
            "file:1: field f: a row to be skipped has a quote that is not closed on its line");
}

TEST(Delimited, ASkippedHeaderMaySpanLinesButATitleMayNot) {
  EXPECT_EQ(read_all(plan_of(2, csv()), "id,\"long\nname\"\n1,a\n", 1), "3: [1][a]\n");
  EXPECT_EQ(read_all(plan_of(2, csv()), "\"Title\n1,a\n2,b\"\n3,c\n", 1),
            "file:1: a row to be skipped has a quote that is not closed on its line");
}

TEST(Delimited, TheEndsThatOtherSystemsWrite) {
  auto plan = plan_of(2);
  plan.missing_fields = plan.excess_fields = Tolerance::Accept;
  EXPECT_EQ(read_all(plan, "1|a\r\n\x1A"), "1: [1][a]\n");
  plan.charset = "IBM037";
  EXPECT_EQ(read_all(plan, "\xF1\x4F\x81\x15\xF2\x4F\x82\x25"), "1: [1][a]\n2: [2][b]\n");
}

TEST(Delimited, EscapesAndTrimming) {
  EXPECT_EQ(read_all(plan_of(2, {.delimiter_escape = "\\"}), "a\\|b|c:\\d\\\n"),
            "1: [a|b][c:\\d\\]\n");
  auto dialect = csv();
  dialect.quote_escape = "\\";
  dialect.trim_leading = dialect.trim_trailing = true;
  EXPECT_EQ(read_all(plan_of(3, dialect), " a , \" \\\"b\\\\ \" ,  \n"), "1: [a][ \"b\\ ]-\n");
}

TEST(Delimited, ALongRecordIsNamedByItsFirstLine) {
  auto plan = plan_of(1);
  plan.max_record_bytes = 100;
  EXPECT_EQ(read_all(plan, "a\nb\n" + std::string(200, 'x') + "\n"),
            "file:3: the record that begins here is longer than the limit of 100 bytes");
}

TEST(Marks, AgreeWithAPlainLoop) {
  for_all([]() -> std::string {
    const auto data = some_of({"a", "b", "|", "\n", "\xFF", std::string(40, 'x')}, 40);
    std::vector<uint64_t> marks;
    mark_bytes(data, {'|', '\n', '\xFF', '|', '|', '|'}, marks);
    for (size_t i = 0; i <= data.size(); ++i) {
      if (((marks.at(i / 64) >> i % 64 & 1) != 0) != (i == data.size() || !is_letter(data[i]))) {
        return fmt::format("byte {} is marked wrongly", i);
      }
    }
    return count_byte(data, '\n') == static_cast<size_t>(std::count(data.begin(), data.end(), '\n'))
               ? ""
               : "the count is wrong";
  });
}

TEST(Charset, KeepsBytesThatAreNotValidInIt) {
  for (const auto& [name, bytes] : {std::pair<std::string, std::string>{"CP1252", "a\x81\xE9"},
                                    {"UTF-16LE", std::string("a\0\x00\xD8"
                                                             "b\0",
                                                             6)}}) {
    const auto text = Charset(name).decode(bytes);
    EXPECT_FALSE(is_storable(text)) << name;
    EXPECT_EQ(Charset(name).encode(text), bytes) << name;
  }
}

}  // namespace
}  // namespace convoy::test
