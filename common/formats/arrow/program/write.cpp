#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <malloc.h>
#include <parquet/arrow/writer.h>

#include <functional>

#include "common/formats/arrow/program/builders.h"

namespace convoy::arrow_program {
namespace {

using SchemaPointer = std::shared_ptr<arrow::Schema>;
using FilePointer = std::shared_ptr<arrow::io::OutputStream>;

// Both count the bytes of typed rows. A row group stays in memory, encoded, until it is whole.
constexpr size_t batch_bytes = size_t{1} << 20;
constexpr size_t row_group_bytes = size_t{32} << 20;
// These stay in the processor's cache while each column takes its values from them.
constexpr size_t few_rows = 128;
constexpr int groups_between_trims = 8;

// Until Convoy says that there are no more rows.
void receive_batches(const SchemaPointer& schema,
                     const std::function<void(const arrow::RecordBatch&, size_t bytes)>& write) {
  std::vector<ColumnBuilder> columns(schema->fields().begin(), schema->fields().end());
  Buffer rows;
  std::vector<std::string_view> few;
  int64_t count = 0;
  size_t bytes = 0;
  for (bool has_more = true; has_more;) {
    has_more = receive(rows) == Kind::Rows;
    auto rest = rows.view();
    do {
      few.clear();
      for (std::string_view row; few.size() < few_rows && !(row = typed::take_row(rest)).empty();) {
        bytes += row.size();
        few.push_back(typed::values_of(row));
      }
      for (auto& column : columns) column.add(few);
      count += std::ssize(few);
    } while (few.size() == few_rows);
    rows.drop_front(rows.size() - rest.size());
    if (count == 0 || (has_more && bytes < batch_bytes)) continue;
    arrow::ArrayVector arrays;
    for (auto& column : columns) arrays.push_back(column.finish());
    write(*arrow::RecordBatch::Make(schema, std::exchange(count, 0), std::move(arrays)),
          std::exchange(bytes, 0));
  }
}

void write_parquet(const SchemaPointer& schema, const FilePointer& file) {
  // A small dictionary is given up early on a column whose values hardly repeat.
  const auto pages = parquet::WriterProperties::Builder()
                         .memory_pool(memory())
                         ->compression(parquet::Compression::SNAPPY)
                         ->enable_page_checksum()
                         ->enable_store_decimal_as_integer()
                         ->dictionary_pagesize_limit(64 << 10)
                         ->build();
  const auto writer = checked(parquet::arrow::FileWriter::Open(
      *schema, memory(), file, pages,
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  size_t group_bytes = 0;
  int groups = 0;
  receive_batches(schema, [&](const arrow::RecordBatch& batch, size_t bytes) {
    if (group_bytes >= row_group_bytes) {
      check(writer->NewBufferedRowGroup());
      // Each group leaves a little for the footer, scattered through the memory that it has freed.
      if (++groups % groups_between_trims == 0) malloc_trim(0);
      group_bytes = 0;
    }
    check(writer->WriteRecordBatch(batch));
    group_bytes += bytes;
  });
  check(writer->Close());
}

void write_arrow(const SchemaPointer& schema, const FilePointer& file, bool is_stream) {
  const auto writer = checked(is_stream ? arrow::ipc::MakeStreamWriter(file, schema)
                                        : arrow::ipc::MakeFileWriter(file, schema));
  receive_batches(schema, [&](const arrow::RecordBatch& batch, size_t /*bytes*/) {
    check(writer->WriteRecordBatch(batch));
  });
  check(writer->Close());
}

}  // namespace

void write_file(const std::string& format, const std::string& path) {
  Buffer body;
  receive(body);
  arrow::FieldVector fields;
  for (auto rest = body.view(); !rest.empty();) fields.push_back(take_field(rest));
  const auto schema = arrow::schema(std::move(fields));
  const FilePointer file = checked(arrow::io::BufferedOutputStream::Create(
      batch_bytes, memory(), checked(arrow::io::FileOutputStream::Open(path))));
  format == "Parquet" ? write_parquet(schema, file)
                      : write_arrow(schema, file, format == "ArrowStream");
  check(file->Close());
}

}  // namespace convoy::arrow_program
