// Where bytes come from and go to: pipes, compressed files, parts, and publishing.
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "common/text.h"
#include "coordinator/run/transfer/publishing.h"
#include "coordinator/run/transfer/staging.h"
#include "tests/support/chance.h"
#include "tests/support/records.h"
#include "worker/sinks/file/output_files.h"

namespace convoy::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using enum RecordFormat;
using testing::ElementsAre;
using testing::HasSubstr;

// A writer of one column, with its folder.
struct Export {
  explicit Export(const std::string& name) { plan.path = folder / name; }

  std::vector<Output> stage(const std::vector<Row>& rows) {
    run::prepare_staging(plan, "key", folder.path);
    run::clear_staging(plan);
    std::string records;
    std::vector<uint32_t> ends;
    for (const auto& row : rows) {
      ends.push_back(static_cast<uint32_t>((records += write_rows(plan, {row})).size()));
    }
    OutputFiles files(plan, "token");
    files.write(records, ends);
    auto outputs = files.finish();
    run::note_times(outputs);
    return outputs;
  }
  std::vector<std::string> write(const std::vector<Row>& rows) {
    auto outputs = stage(rows);
    auto stale = run::publish(plan, outputs);
    run::remove_staging(plan);
    return stale;
  }
  std::string bytes(const std::string& name) const { return read_file(folder / name); }
  std::string read(const std::string& name) const {
    return read_scan(reader_for(plan), {.path = folder / name});
  }

  ScratchFolder folder;
  WriterPlan plan{.fields = {{"v"}}};
};

// A spool that gets its next piece each time that its reader has to wait.
struct Spool {
  void feed() {
    if (fed == pieces.size()) {
      ::chmod(scan.origin.c_str(), 0400);
    } else {
      File(scan.origin, O_WRONLY | O_APPEND).write(pieces[fed++]);
    }
  }

  std::vector<std::string> pieces;
  size_t fed = 0;
  ScratchFolder folder;
  Scan scan{.path = "pipe", .origin = folder.write("spool", "")};
};

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "none";
}

TEST(Pipes, AnyDataMayArriveInPieces) {
  for (const std::string name : {"f", "f.gz", "f.zst", "f.zip"}) {
    for (const auto format : {Delimited, Formatted}) {
      Export made(name);
      made.plan.format = format;
      made.plan.charset = "UTF-16";
      made.write({{"a"}, {"語"}, {"c"}});
      const auto bytes = made.bytes(name);
      for (const uint64_t latency_ms : {0, 1}) {
        Spool spool{{bytes.substr(0, 1), bytes.substr(1, 4), bytes.substr(5, bytes.size() - 6),
                     bytes.substr(bytes.size() - 1)}};
        auto plan = reader_for(made.plan);
        plan.latency_ms = latency_ms;
        EXPECT_EQ(read_scan(plan, spool.scan, [&] { spool.feed(); }), "[a]\n[語]\n[c]\n") << name;
      }
    }
  }
}

TEST(Pipes, APackIsCutWithoutWaitingForMore) {
  Spool spool{{"a\n", "b\nc", "\n", "d\n", "e"}};
  const ReaderPlan plan{.fields = {{"v"}}, .latency_ms = 3'600'000, .pack_records = 2};
  std::string cuts;
  const auto note = [&](const Split& split) {
    cuts += fmt::format("{} after {}, ", split.bytes, spool.fed);
  };
  EXPECT_EQ(read_scan(
                plan, spool.scan, [&] { spool.feed(); }, note),
            "[a]\n[b]\n[c]\n[d]\n[e]\n");
  EXPECT_EQ(cuts, "4 after 2, 4 after 4, 1 after 5, ");
}

TEST(Pipes, ALoneRecordIsCutOnceItHasWaited) {
  Spool spool{{"\n"}};
  spool.feed();
  const ReaderPlan plan{.fields = {{"v"}}, .latency_ms = 10, .pack_records = 20};
  EXPECT_EQ(read_scan(plan, spool.scan, {}, [&](const Split&) { spool.feed(); }), "-\n");
}

TEST(Splits, RecordedOnesAreCutAsTheyWereWhateverTheLimit) {
  const ScratchFolder folder;
  for (const auto format : {Delimited, Unformatted}) {
    const WriterPlan plan{.format = format, .fields = {{"v"}}};
    const uint64_t size = write_rows(plan, {{"a"}}).size();
    const Scan scan{.path = folder.write("f", write_rows(plan, std::vector<Row>(7, {"a"}))),
                    .skip_records = 1,
                    .recorded = {{size, 3 * size}},
                    .most_records = 2};
    std::vector<uint64_t> lines;
    read_scan(reader_for(plan), scan, {},
              [&](const Split& split) { lines.push_back(split.lines); });
    EXPECT_THAT(lines, ElementsAre(3, 2, 1));
  }
}

std::string zip_of(const std::vector<std::string>& names) {
  std::string bytes(4096, '\0');
  size_t size = 0;
  auto* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_open_memory(zip, bytes.data(), bytes.size(), &size);
  for (const auto& name : names) {
    auto* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_write_header(zip, entry);
    archive_write_data(zip, "a\n", 2);
    archive_entry_free(entry);
  }
  archive_write_free(zip);
  return bytes.substr(0, size);
}

TEST(Zip, HasOneWholeMember) {
  const ReaderPlan plan{.fields = {{"v"}}};
  const auto one = zip_of({"d/", "d/a", "__MACOSX/d/._a"});
  EXPECT_EQ(read_bytes(plan, one), "[a]\n");
  EXPECT_THAT(read_bytes(plan, zip_of({"a", "b"})), HasSubstr("file: the archive has 2 members"));
  EXPECT_THAT(read_bytes(plan, zip_of({"xl/workbook.xml", "[Content_Types].xml"})),
              HasSubstr("spreadsheet"));
  EXPECT_EQ(read_bytes(plan, one.substr(0, one.size() / 2)), "file: this is not a whole zip file");
  // The checksum, in the list of members.
  auto damaged = zip_of({"a"});
  damaged[damaged.find("PK\1\2") + 16] ^= 1;
  EXPECT_THAT(read_bytes(plan, damaged), HasSubstr("the zip data cannot be read"));
}

TEST(Outputs, PartsHoldEveryRecordOnceAndKeepToTheirSize) {
  for_all([]() -> std::string {
    if (between(0, 3) > 0) return "";
    const auto ending = one_of({"", "", ".gz", ".zst", ".zip"});
    Export made("a.csv" + ending);
    made.plan.instances = between(1, 3);
    made.plan.round_robin = between(0, 1) == 1;
    made.plan.max_file_bytes = between(0, 1) == 0 ? unlimited : between(30'001, 90'000);
    std::vector<Row> rows;
    std::multiset<std::string> unread;
    for (int count = between(0, 12); count > 0; --count) {
      rows.push_back({std::string(between(1, 30'000), static_cast<char>('a' + count))});
      unread.insert(show(rows.back()));
    }
    made.write(rows);
    for (const auto& entry : fs::directory_iterator(made.folder.path)) {
      if (entry.file_size() > made.plan.max_file_bytes) return "a part is too large";
      const auto text = made.read(entry.path().filename());
      for (size_t at = 0; at < text.size(); at = text.find('\n', at) + 1) {
        if (unread.erase(text.substr(at, text.find('\n', at) + 1 - at)) != 1) {
          return text.substr(at, 99);
        }
      }
    }
    return unread.empty() ? "" : "a record is lost";
  });
}

TEST(Outputs, NamesAndPartsLeftFromAnEarlierExport) {
  Export made("a.csv.gz");
  made.plan.instances = 3;
  made.plan.max_file_bytes = 4;
  EXPECT_THAT(made.write({{"a"}, {"b"}, {"c"}}), ElementsAre());
  const auto names = "a-001.csv-1.gz a-001.csv-2.gz a-001.csv-3.gz a-002.csv-1.gz "s;
  EXPECT_EQ(made.folder.list(), names);
  made.plan.instances = 2;
  EXPECT_THAT(made.write({{"a"}}),
              ElementsAre(made.folder / "a-002.csv-1.gz", made.folder / "a-001.csv-3.gz"));
  EXPECT_EQ(made.folder.list(), names);
  EXPECT_THAT(failure_of([&] { made.write({{"long"}}); }), HasSubstr("FileSizeMax"));
}

TEST(Outputs, RoundRobinDealsSmallBlocks) {
  Export made("a");
  made.plan.instances = 2;
  made.plan.round_robin = true;
  made.write(std::vector<Row>(256, {std::string(1023, 'x')}));
  EXPECT_EQ(made.bytes("a-1").size(), 128 << 10);
  EXPECT_EQ(made.bytes("a-2").size(), 128 << 10);
}

TEST(Outputs, AByteOrderMarkStartsAFileAndIsNeverAValuesOwn) {
  Export made("a");
  made.plan.charset = "UTF-16";
  made.plan.appends = true;
  made.write({{"a"}});
  made.write({{"b"}});
  EXPECT_EQ(made.bytes("a"), "\xFF\xFE\x61\0\n\0\x62\0\n\0"s);
  Export plain("a");
  plain.write({{"\uFEFFa"}});
  EXPECT_EQ(plain.read("a"), "[\uFEFFa]\n");
}

TEST(Publishing, ReplacesThroughALinkAndKeepsPermissions) {
  Export made("link");
  ::chmod(made.folder.write("real", "old\n").c_str(), 0640);
  fs::create_symlink("real", made.plan.path);
  auto outputs = made.stage({{"new"}});
  EXPECT_EQ(made.bytes("real"), "old\n");
  for (auto stored : {outputs, outputs}) run::publish(made.plan, stored);
  EXPECT_EQ(made.bytes("real"), "new\n");
  EXPECT_TRUE(fs::is_symlink(made.plan.path));
  EXPECT_EQ(fs::status(made.plan.path).permissions(), static_cast<fs::perms>(0640));
}

TEST(Publishing, AnAppendGoesOnFromWhereverItStopped) {
  const std::string whole = "old\nnew\nrows\n";
  for (size_t size = 3; size <= whole.size(); ++size) {
    Export made("a");
    made.plan.appends = true;
    made.folder.write("a", "old");
    auto outputs = made.stage({{"new"}, {"rows"}});
    outputs[0].publication = Publication::Begun;
    outputs[0].starting_length = 3;
    made.folder.write("a", whole.substr(0, size));
    for (auto stored : {outputs, outputs}) run::publish(made.plan, stored);
    EXPECT_EQ(made.bytes("a"), whole);
  }
}

TEST(Publishing, AFailedAppendUndoesItselfAndNothingElse) {
  Export made("a");
  made.plan.appends = true;
  made.folder.write("a", "old\n");
  auto outputs = made.stage({{"new"}});
  const Publisher stopped{.while_waiting = [] { throw Failure("stop"); }};
  EXPECT_EQ(failure_of([&] { run::publish(made.plan, outputs, stopped); }), "stop");
  EXPECT_EQ(made.bytes("a"), "old\n");
  // Another job has added the very same row meanwhile.
  made.folder.write("a", "old\nnew\n");
  run::publish(made.plan, outputs);
  EXPECT_EQ(made.bytes("a"), "old\nnew\nnew\n");

  outputs[0].publication = Publication::Begun;
  made.folder.write("a", "old\nnew\nanother job's\n");
  EXPECT_THAT(failure_of([&] { run::publish(made.plan, outputs); }), HasSubstr("the file changed"));
  EXPECT_EQ(made.bytes("a"), "old\nnew\nanother job's\n");
}

TEST(Publishing, StagedRowsThatAreGoneDoNotPassForPublished) {
  Export made("a");
  auto outputs = made.stage({{"new"}});
  run::remove_staging(made.plan);
  EXPECT_THAT(failure_of([&] { run::publish(made.plan, outputs); }), HasSubstr("are gone from"));
}

TEST(Publishing, NothingIsAddedThatWouldSpoilAFile) {
  for (const auto& [bytes, message] :
       {std::pair{"\x1F\x8B\x08x"s, "not compressed as its name says"},
        {"\xFF\xFEx\0"s, "the file is in UTF-16LE"},
        {"a\n\x1A"s, "Ctrl-Z"}}) {
    Export made("a");
    made.plan.appends = true;
    made.folder.write("a", bytes);
    EXPECT_THAT(failure_of([&] { made.stage({}); }), HasSubstr(message));
  }
}

TEST(Publishing, AppendingToAPackedFileEndsItsLastLine) {
  Export made("a.gz");
  made.plan.appends = true;
  Compressor old(made.plan.path, "a.gz", OutputCompression::Gzip);
  old.write("old");
  old.finish();
  made.write({{"a"}});
  made.write({{"b"}});
  EXPECT_EQ(made.read("a.gz"), "[old]\n[a]\n[b]\n");
}

TEST(Publishing, APipeIsWrittenToOnceItHasAReader) {
  Export made("pipe");
  made.plan.instances = 2;
  ASSERT_EQ(::mkfifo(made.plan.path.c_str(), 0600), 0);
  const std::string value(300'000, 'x');
  std::optional<File> reader;
  std::string received;
  const auto drain = [&] {
    if (!reader) reader.emplace(made.plan.path, O_RDONLY | O_NONBLOCK);
    std::string block(1 << 20, '\0');
    received +=
        block.substr(0, std::max<ssize_t>(0, ::read(reader->fd(), block.data(), block.size())));
  };
  auto outputs = made.stage({{value}});
  run::publish(made.plan, outputs, {.while_waiting = drain});
  EXPECT_TRUE(received == value + "\n");
  EXPECT_TRUE(fs::is_fifo(made.plan.path));
}

TEST(Publishing, WhatCannotBeWrittenIsFoundFirst) {
  EXPECT_THAT(failure_of([] { Export("none/a").stage({}); }),
              HasSubstr("none/a: cannot write: No such file"));
  EXPECT_THAT(failure_of([] { Export(".").stage({}); }), HasSubstr("it is a folder"));
}

TEST(Publishing, LobsByNameComeBack) {
  Export made("a");
  made.plan.fields =
      fields_of("(b BLOB AS DEFERRED BY NAME USINGEXTENSION('bin'), c CLOB(9) AS DEFERRED BY NAME)",
                Delimited);
  made.plan.lobs = {made.folder.path, "lob", "txt", true};
  const std::vector<Row> rows{{"\\x000a", "a|\n"}, {"\\x", ""}, {std::nullopt, std::nullopt}};
  made.write(rows);
  EXPECT_EQ(made.read("a"), show(rows[0]) + show(rows[1]) + show(rows[2]));
  EXPECT_THAT(made.folder.list(), testing::ContainsRegex("lob_c1_r1_\\w+\\.bin lob_c2"));

  made.folder.write("big", std::string(30, 'x'));
  made.folder.write("b", "|big\nbig|big\nnone|\n|.\n");
  auto plan = reader_for(made.plan);
  plan.max_record_bytes = 50;
  EXPECT_EQ(read_scan(plan, {.path = made.folder / "b"}),
            show({std::nullopt, std::string(30, 'x')}) +
                "refused: c: big has 30 bytes and MaxRecordSize leaves room for 20\n"
                "refused: b: none: cannot open: No such file or directory\n"
                "refused: c: . is not an ordinary file\n");
}

}  // namespace
}  // namespace convoy::test
