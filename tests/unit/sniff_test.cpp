#include "coordinator/sniff/sniff.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "common/formats/json/json_document.h"
#include "common/formats/record_reader.h"
#include "common/formats/splitter.h"
#include "common/text.h"
#include "coordinator/sniff/stretch.h"
#include "tests/support/chance.h"
#include "tests/support/scratch_file.h"

namespace convoy::test {
namespace {

std::string any_file() {
  const auto delimiter = one_of({",", ",", ";", "\t", " ", "^"});
  const int width = between(1, 4);
  std::string content;
  for (int rows = between(0, 9); rows > 0; --rows) {
    for (int fields = between(0, 4) == 0 ? between(0, 5) : width; fields > 0; --fields) {
      content +=
          one_of({"",         "",        "id",  "name", "Ann",   "1",   "2019", "1,5",      "1.234",
                  "$5",       "12%",     "NA",  "\\N",  "a\\tb", "# c", "#",    "--",       "Total",
                  "03/04/45", "\"a,b\"", "'a'", "\"",   "'",     "{",   "[",    "{\"a\":1}"});
      if (fields > 1) content += delimiter;
    }
    content += one_of({"\n", "\n", "\n", "\r\n", "\n\n"});
  }
  return content;
}

sniff::Sniffer any_sniffer() {
  sniff::Sniffer sniffer{
      .declared = {.keeps_all_rows = between(0, 9) == 0, .pads_rows = between(0, 9) == 0}};
  if (between(0, 3) == 0) sniffer.declared.header_rows = between(0, 2);
  if (between(0, 5) == 0) sniffer.declared.skipped_rows = between(0, 12);
  if (between(0, 5) == 0) sniffer.declared.has_row_names = between(0, 1) == 0;
  if (between(0, 7) == 0) sniffer.declared.format = static_cast<sniff::Format>(between(0, 3));
  if (between(0, 2) == 0) sniffer.expected.columns = {{"id", true}, {"name"}};
  sniffer.targets = [](const sniff::Layout& layout, const std::vector<std::string>& keys) {
    return std::vector<sniff::Target>(layout.is_json() ? keys.size() : layout.width, {"c"});
  };
  return sniffer;
}

int64_t count_records(const std::string& path, const sniff::Layout& layout) {
  auto plan = sniff::plain_reader(layout);
  plan.tidying = layout.reader.tidying;
  Splitter splitter(plan, {.path = path, .skip_records = layout.skipped_rows});
  splitter.hold_all();
  Buffer bytes;
  const auto split = splitter.cut(bytes).split;
  const auto reader = make_reader(plan, split.field_places);
  reader->open(split, bytes.view());
  int64_t count = 0;
  for (RecordReader::Record record; reader->next(record);) ++count;
  return count;
}

TEST(Sniffer, CountsTheRecordsThatTheReaderFindsOrElseAsks) {
  int decided = 0;
  for_all([&]() -> std::string {
    const auto content = any_file();
    const ScratchFile file(content);
    std::vector<sniff::Group> groups;
    try {
      groups = sniff::sniff_files({file.path}, any_sniffer()).groups;
    } catch (const Failure& failure) {
      const bool is_explained =
          failure.code == ExitCode::Usage || failure.kind == FailureKind::UnclosedQuote;
      return is_explained ? "" : fmt::format("{} fails: {}", printable(content), failure.what());
    }
    if (groups.empty()) return "";
    ++decided;
    const int64_t read = count_records(file.path, groups[0].layout);
    return read == groups[0].findings.records
               ? ""
               : fmt::format("{} has {} records, and not {}", printable(content), read,
                             groups[0].findings.records);
  });
  EXPECT_GT(decided, 50);
}

class Pieces final : public ByteStream {
 public:
  Pieces(std::string_view text, size_t size) : text_(text), size_(size) {}

  bool read(Buffer& out, size_t /*wanted*/) override {
    const auto piece = text_.substr(0, size_);
    out.append(piece);
    text_.remove_prefix(piece.size());
    return !piece.empty();
  }

 private:
  std::string_view text_;
  size_t size_;
};

TEST(Evidence, IsTheSameByTheQuickWay) {
  using sniff::Evidence;
  for_all([]() -> std::string {
    const auto interest = static_cast<Evidence::Interest>(between(0, 4));
    Evidence quick(interest);
    Evidence plain(interest);
    const int style = between(0, 3);
    std::string seen;
    for (int count = between(1, 8); count > 0; --count) {
      const int own = between(0, 5) == 0 ? between(0, 3) : style;
      const auto text =
          own == 0 ? one_of({"", "-"}) + some_of({"0", "1", "234", "45678"}, 7) +
                         one_of({"", "", ".", ".5", ".125"})
          : own == 1
              ? one_of({"2027-01-02", "2027-02-30", "0000-01-01", "2027-01-2 ", "2027-01-02 03:04"})
          : own == 2 ? one_of({"t", "f", "true", "word", " ", "01:02:03"})
                     : some_of({"1", "-", ".", ",", " ", "e", "é", "/", ":"}, 6);
      const auto with_slack = text + std::string(Datum::slack, one_of({"1", ".", "x"})[0]);
      quick.add_with_slack(std::string_view(with_slack).substr(0, text.size()), {});
      plain.add(text, {});
      seen += '[' + text + ']';
    }
    for (int number = 0; number < static_cast<int>(Evidence::Sign::End); ++number) {
      const auto sign = static_cast<Evidence::Sign>(number);
      if (quick[sign] != plain[sign]) return fmt::format("sign {} differs for {}", number, seen);
    }
    return quick.marks().total() == plain.marks().total() ? "" : "the marks differ for " + seen;
  });
}

TEST(JsonDocument, GivesTheSameLinesInPiecesOfAnySize) {
  const std::string text = R"({"a\"": [{"b": 0}], "a": {"c": "b", "\u0062": [
    {"s": "]\\\"}",
     "t": [1, {}]}, 7 ,
    "x,"]}, "b": [{}]})";
  for (size_t size = 1; size <= text.size(); ++size) {
    const auto stream = to_json_lines({}, std::make_unique<Pieces>(text, size), "a.b", "file");
    Buffer lines;
    while (stream->read(lines, 1)) {
    }
    EXPECT_EQ(lines.view(), "\n{\"s\": \"]\\\\\\\"}\", \"t\": [1, {}]}\n7 \n\"x,\"\n") << size;
  }
}

}  // namespace
}  // namespace convoy::test
