// Each fast path for usual input against the general code that it stands in for.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/record_writer.h"
#include "common/hash.h"
#include "common/text.h"
#include "coordinator/run/transfer/row_hashes.h"
#include "tests/support/chance.h"

namespace convoy::test {
namespace {

// Mostly well quoted, and long enough for quotes to fall on the edges of blocks.
std::string any_csv(int fields) {
  std::string text;
  for (int records = between(1, 12); records > 0; --records) {
    for (int field = fields; field > 0; --field) {
      const auto padding = std::string(between(0, 1) == 0 ? 0 : between(0, 70), 'x');
      text += between(0, 1) == 0
                  ? padding
                  : '"' + padding + some_of({"a", "a", "a", ",", "\"\"", "\n", "\r"}, 2) + '"';
      text += field > 1 ? "," : one_of({"\n", "\r\n"});
    }
  }
  if (between(0, 2) > 0) return text;
  return text.replace(between(0, static_cast<int>(text.size())), between(0, 1),
                      some_of({"\"", "\r", ",", "z"}, 1));
}

TEST(FastPaths, TheTokenizerFindsTheSameRecords) {
  int taken = 0;
  for_all([&]() -> std::string {
    const Dialect dialect{.delimiter = ",",
                          .quoting = between(0, 3) == 0 ? Quoting::No : Quoting::Optional,
                          .quotes_span_lines = between(0, 3) > 0};
    std::vector<Value> values(between(1, 3));
    const std::vector<uint64_t> limits(values.size(), unlimited);
    const auto data = any_csv(static_cast<int>(values.size()));
    const bool at_end = between(0, 1) == 0;
    Tokenizer quick(dialect, values.size());
    Tokenizer general(dialect, values.size());
    quick.reset(data, false, at_end);
    general.reset(data, false, at_end);
    const auto whole = quick.usual_bytes();
    for (Tokenizer::Record expected, record; general.next(expected);) {
      const bool is_fast = quick.next_fast(record.text, values, limits, {});
      if (!is_fast) quick.next(record);
      bool agrees = record.text == expected.text && quick.lines() == general.lines() &&
                    quick.bytes() == general.bytes();
      for (size_t i = 0; is_fast && agrees && i < values.size(); ++i) {
        const auto& field = general.fields(expected)[i];
        agrees =
            expected.field_count == values.size() && expected.defect == Tokenizer::Defect::None &&
            values[i] ==
                (field.text.empty() && !field.quoted ? Value() : Value(general.texts(expected)[i]));
      }
      if (!agrees) return printable(data) + " is misread at " + printable(expected.text);
      taken += is_fast ? 1 : 0;
    }
    return whole.value_or(general.bytes()) == general.bytes()
               ? ""
               : printable(data) + " is cut elsewhere";
  });
  EXPECT_GT(taken, 300);
}

TEST(FastPaths, TheWriterWritesTheSameBytes) {
  for_all([]() -> std::string {
    WriterPlan plan;
    plan.format = RecordFormat::Delimited;
    plan.dialect = {.delimiter = one_of({",", "\t"}),
                    .quoting = static_cast<Quoting>(between(0, 2))};
    plan.fields.resize(between(1, 3));
    plan.fields[0].max_characters = between(3, 90);
    const auto split =
        some_of({"ab", "é", std::string(30, 'x'), std::string(9, 'y'), ",", "\"", "\r", "\\."},
                30) +
        std::string(99, 'z');
    std::vector<Value> values(plan.fields.size());
    for (auto& value : values) {
      const auto text = std::string_view(split).substr(between(0, static_cast<int>(split.size())),
                                                       between(0, 1) == 0 ? 4 : between(0, 60));
      if (is_storable(text)) value = text;
    }
    RecordWriter quick(plan);
    quick.look_ahead(split);
    Buffer written;
    Buffer expected;
    ColumnBatch batch(values.size(), 1);
    batch.reset(split);
    batch.set_row(0, values);
    quick.write(batch.columns(), 0, true, 0, written);
    RecordWriter(plan).write(values, 0, expected);
    return written.view() == expected.view()
               ? ""
               : printable(written.view()) + " instead of " + printable(expected.view());
  });
}

TEST(FastPaths, RowHashesShowARepeatWhereverItLies) {
  for_all([]() -> std::string {
    std::vector<uint64_t> all(between(2, 400));
    const uint64_t crowding = between(0, 1) == 0 ? 0 : ~uint64_t{0} << 40;
    for (size_t i = 0; i < all.size(); ++i) all[i] = hash_bytes(std::to_string(i)) | crowding;
    const auto any = [&] { return between(0, static_cast<int>(all.size()) - 1); };
    const int from = any();
    const int to = between(0, 1) == 0 ? from : any();
    all[to] = all[from];
    run::RowHashes hashes(std::filesystem::temp_directory_path(), between(50, 500));
    const bool distinct =
        hashes.add({reinterpret_cast<const char*>(all.data()), all.size() * sizeof(uint64_t)}) &&
        hashes.are_distinct();
    return distinct == (from == to)
               ? ""
               : fmt::format("wrong about {} and {} of {}", from, to, all.size());
  });
}

}  // namespace
}  // namespace convoy::test
