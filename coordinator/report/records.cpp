#include "coordinator/report/records.h"

#include <fmt/core.h>

#include "common/formats/delimited/copy_text_reader.h"
#include "common/formats/record_writer.h"
#include "coordinator/plan/layout/column_layout.h"
#include "coordinator/plan/layout/schema.h"

namespace convoy::report {
namespace {

SchemaField field_of(const sql::Column& column, const Shape& shape) {
  auto type = column.type;
  // The server may compute in a wider integer than Teradata's, as it does for a count.
  if (type.is(Type::Kind::Integer)) type = Type::integer(type.length);
  auto field = plan::field_for(column.name.empty() ? column.title.value_or("") : column.name,
                               type.value_type(), RecordFormat::Formatted,
                               {shape.charset, shape.has_ansi_dates});
  if (type.is(Type::Kind::Integer) && type.length == 3) {
    field.layout = plan::layout_of({"BYTEINT"}, shape.charset);
  } else if (type.is(Type::Kind::Decimal) && (type.length < 0 || type.has_floating_point)) {
    field.layout = plan::layout_of({"NUMBER"}, shape.charset);
  }
  if (auto misfit = plan::find_misfit(field, RecordFormat::Formatted)) throw Failure(*misfit);
  return field;
}

WriterPlan plan_of(const catalog::CompiledQuery& query, const Shape& shape) {
  WriterPlan plan{.format = RecordFormat::Formatted,
                  .charset = shape.charset,
                  .has_indicators = shape.mode == Mode::Indicators};
  for (const auto& column : query.columns) plan.fields.push_back(field_of(column, shape));
  return plan;
}

class Records final : public Output {
 public:
  Records(const catalog::CompiledQuery& query, const Shape& shape)
      : sql_(query.sql),
        plan_(plan_of(query, shape)),
        reader_(plan_.fields.size()),
        writer_(plan_, shape.settings.conversions()) {}

  std::string sql() const override { return sql_; }

  void add(std::string_view rows) override {
    reader_.open({}, rows);
    for (RecordReader::Record row; reader_.next(row);) {
      if (const auto cause = writer_.write(row.fields, ++row_number_, block_)) {
        throw Failure(
            fmt::format("row {}: column {}: {}", row_number_, cause->field, cause->message));
      }
      // Padding can make records far larger than their rows.
      if (block_.size() >= block_bytes) flush();
    }
    flush();
  }

  void write(const BlockSink& out) override { spool_.replay(out); }

 private:
  void flush() {
    if (block_.size() > 0) spool_.add(block_.view());
    block_.truncate(0);
  }

  std::string sql_;
  WriterPlan plan_;
  CopyTextReader reader_;
  RecordWriter writer_;
  int64_t row_number_ = 0;
  Buffer block_;
  Spool spool_;
};

}  // namespace

std::unique_ptr<Output> record_output(const catalog::CompiledQuery& query, const Shape& shape) {
  if (!query.summaries.empty()) {
    throw Failure("WITH ... BY is not supported in an export of records",
                  "use GROUP BY ROLLUP, or EXPORT REPORT", ExitCode::Failed,
                  FailureKind::Unsupported);
  }
  return std::make_unique<Records>(query, shape);
}

}  // namespace convoy::report
