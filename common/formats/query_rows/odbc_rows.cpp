#include "common/formats/query_rows/odbc_rows.h"

#include "common/batch/typed_row.h"
#include "common/formats/query_rows/binary_rows.h"

namespace convoy {
namespace {

using typed::Tag;
using Kind = Datum::Kind;

Datum datum_of(typed::Value value, ColumnBatch& batch) {
  switch (value.tag) {
    case Tag::Null: return {};
    case Tag::Integer: return Datum::exact(value.as<int64_t>());
    case Tag::Real: return Datum::of_float(value.as<float>(), Kind::Real);
    case Tag::Double: return Datum::of_float(value.as<double>());
    case Tag::Bytes: return {Kind::Bytes, batch.keep(value.data)};
    default: batch.is_storable &= value.tag == Tag::Text;
  }
  return Datum::of_text(batch.keep(value.data));
}

class OdbcRowReader final : public BinaryRowReader {
 public:
  using BinaryRowReader::BinaryRowReader;

  bool next_row(Record& record, ColumnBatch& batch, RowNumber row) override {
    const size_t bytes = typed::row_bytes(unread());
    if (bytes == 0) return false;
    end_row(record, bytes);
    size_t column = 0;
    for (auto rest = typed::values_of(record.text); !rest.empty();) {
      batch.set(row, column++, datum_of(typed::take(rest), batch));
    }
    return true;
  }

  bool storable() const override { return false; }
};

}  // namespace

std::unique_ptr<RecordReader> make_odbc_row_reader(const ReaderPlan& plan) {
  return std::make_unique<OdbcRowReader>(plan.fields.size());
}

std::unique_ptr<RecordPrinter> make_odbc_row_printer(const ReaderPlan& plan) {
  return make_row_printer(make_odbc_row_reader(plan));
}

}  // namespace convoy
