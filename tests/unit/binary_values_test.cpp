// Values that stay binary must be those that their text would have been.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "common/formats/query_rows/copy_binary.h"
#include "common/pg/connection.h"
#include "common/text.h"
#include "common/types/plain_types.h"
#include "tests/support/chance.h"
#include "tests/support/records.h"

namespace convoy::test {
namespace {

std::string copy_out(pg::Connection& session, const std::string& query, const char* format) {
  session.begin_copy_out(fmt::format("COPY ({}) TO STDOUT (FORMAT {})", query, format));
  Buffer rows;
  while (session.copy_out_row(rows)) {
  }
  return std::string(rows.view());
}

std::string digits(int most) { return some_of({"0", "0", "0000", "1", "9", "57"}, most); }

TEST(BinaryValues, AQuerysRowPrintsAsTheServersText) {
  pg::Connection session(Logon{.settings = {{"TimeZone", "UTC"}, {"DateStyle", "ISO"}}});
  for_all([&]() -> std::string {
    const auto moment =
        one_of({"2024-02-29 01:02:03.5", "0044-03-15 00:00:00 BC", "infinity", "-infinity",
                "294276-12-31 23:59:59.999999", "1999-12-31 23:59:59"});
    const auto number = between(0, 9) == 0
                            ? one_of({"NaN", "Infinity", "-Infinity"})
                            : fmt::format("{}0{}.{}", one_of({"", "-"}), digits(9), digits(9));
    const auto query = fmt::format(
        "SELECT '{0}'::numeric, '{1}'::date, '{1}'::timestamp, '{1}'::timestamptz, '{2}'::time, "
        "({3})::int2, ({4})::int8, E'a\\t\\\\é '::char(6), '\\x00ff'::bytea, md5('{0}')::uuid, "
        "NULL::int, {3} > 0",
        number, moment, one_of({"24:00", "00:00:00.000001"}), between(-32768, 32767),
        one_of({"-9223372036854775808", "9223372036854775807"}));
    ReaderPlan plan{.format = RecordFormat::CopyBinary};
    for (const auto type : session.describe(query, {}).columns) {
      plan.binary_types.push_back(kind_of(type));
    }
    const auto binary = copy_out(session, query, "binary");
    const auto row = binary.substr(19, binary.size() - 21);
    const auto found = std::string(make_copy_binary_printer(plan)->line_of(row)) + '\n';
    const auto expected = copy_out(session, query, "text");
    return found == expected ? "" : found + " instead of " + expected;
  });
}

TEST(BinaryValues, AFixedLayoutGivesABatchTheValuesOfItsText) {
  int binary_values = 0;
  for_all([&]() -> std::string {
    const ReaderPlan plan{
        .fields = fields_of(fmt::format("(v {})", one_of({"BYTEINT", "INTEGER", "BIGINT", "FLOAT",
                                                          "INTDATE", "DECIMAL(2,2)", "DECIMAL(9,3)",
                                                          "DECIMAL(18,0)", "DECIMAL(18,18)"})),
                            RecordFormat::Unformatted),
        .format = RecordFormat::Unformatted};
    const int64_t number =
        between(0, 1) == 0 ? between(-200, 200) * 10'000 + between(0, 13) * 100 + between(0, 32)
                           : int64_t{between(-1 << 30, 1 << 30)} * (int64_t{1} << between(0, 32));
    const std::string bytes(reinterpret_cast<const char*>(&number), plan.fields[0].layout.bytes);
    RecordReader::Record as_text;
    RecordReader::Record as_row;
    const auto first = make_reader(plan);
    const auto second = make_reader(plan);
    ColumnBatch batch(1, 1);
    first->open({}, bytes);
    second->open({}, bytes);
    if (!first->next(as_text) || !second->next_row(as_row, batch, 0)) return "no record";
    if (as_text.refusal.has_value() != as_row.refusal.has_value()) return "only one is refused";
    const auto value = batch.columns()[0][0];
    binary_values += value.kind() > Datum::Kind::Text ? 1 : 0;
    Arena arena;
    return as_text.refusal || arena.text_of(value) == *as_text.fields[0]
               ? ""
               : fmt::format("{} instead of {}", arena.text_of(value), *as_text.fields[0]);
  });
  EXPECT_GT(binary_values, 150);
}

}  // namespace
}  // namespace convoy::test
