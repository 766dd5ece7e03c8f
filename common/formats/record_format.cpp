#include "common/formats/record_format.h"

#include <algorithm>
#include <array>

#include "common/formats/delimited/copy_text_reader.h"
#include "common/formats/delimited/delimited_reader.h"
#include "common/formats/delimited/line_writers.h"
#include "common/formats/fixed/fixed_reader.h"
#include "common/formats/fixed/fixed_writer.h"
#include "common/formats/json/json_reader.h"
#include "common/formats/json/json_writer.h"
#include "common/formats/query_rows/copy_binary.h"
#include "common/formats/query_rows/odbc_rows.h"
#include "common/formats/typed/typed_reader.h"
#include "common/formats/typed/typed_writer.h"

namespace convoy {
namespace {

using enum RecordFormat;
using Reader = std::unique_ptr<RecordReader>;
using Writer = std::unique_ptr<FormatWriter>;

template <class Own>
Reader reader(const ReaderPlan& plan) {
  return std::make_unique<Own>(plan);
}

constexpr RecordFormatEntry fixed_layout(RecordFormat format) {
  return {.format = format,
          .is_fixed_layout = true,
          .is_made_of_lines = format == Text,
          .make_reader =
              [](const ReaderPlan& plan) {
                return is_text_file(plan) ? reader<TextReader>(plan) : reader<FramedReader>(plan);
              },
          .make_writer = [](const WriterPlan& plan, Conversions conversions) -> Writer {
            return std::make_unique<FixedWriter>(plan, conversions);
          }};
}

constexpr auto entries = std::to_array<RecordFormatEntry>({
    {.format = Delimited,
     .is_untyped = true,
     .is_made_of_lines = true,
     .make_reader = reader<DelimitedReader>,
     .make_writer = [](const WriterPlan& plan, Conversions) -> Writer {
       return std::make_unique<DelimitedWriter>(plan);
     }},
    fixed_layout(Text),
    fixed_layout(Binary),
    fixed_layout(Binary4),
    fixed_layout(Formatted),
    fixed_layout(Formatted4),
    fixed_layout(Unformatted),
    {.format = CopyText,
     .is_made_of_lines = true,
     .is_query_result = true,
     .make_reader = [](const ReaderPlan& plan) -> Reader {
       return std::make_unique<CopyTextReader>(plan.fields.size());
     },
     .make_writer = [](const WriterPlan&, Conversions) -> Writer {
       return std::make_unique<CopyTextWriter>();
     }},
    {.format = JsonLines,
     .is_untyped = true,
     .has_named_fields = true,
     .is_made_of_lines = true,
     .make_reader = make_json_reader,
     .make_writer = make_json_writer},
    {.format = Typed,
     .has_named_fields = true,
     .make_reader = reader<TypedReader>,
     .make_writer = make_typed_writer,
     .make_printer = make_typed_printer},
    {.format = CopyBinary,
     .is_query_result = true,
     .make_reader = make_copy_binary_reader,
     .make_printer = make_copy_binary_printer},
    {.format = OdbcRows,
     .is_query_result = true,
     .make_reader = make_odbc_row_reader,
     .make_printer = make_odbc_row_printer},
});

static_assert(std::ranges::all_of(entries, [](const RecordFormatEntry& entry) {
  return &entry == &entries.at(static_cast<size_t>(entry.format));
}));

}  // namespace

const RecordFormatEntry& entry_of(RecordFormat format) {
  return entries.at(static_cast<size_t>(format));
}

}  // namespace convoy
