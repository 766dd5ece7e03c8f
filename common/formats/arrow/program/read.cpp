#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/utf8.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <numeric>
#include <set>

#include "common/formats/arrow/program/columns.h"
#include "common/hint.h"

namespace convoy::arrow_program {
namespace {

using BatchPointer = std::shared_ptr<arrow::RecordBatch>;

constexpr size_t message_bytes = size_t{192} << 10;
constexpr int64_t batch_bytes = int64_t{1} << 20;
constexpr int64_t most_batch_rows = 1024;
constexpr int64_t most_wanted_bytes = int64_t{4} << 20;
constexpr uint32_t most_footer_bytes = uint32_t{128} << 20;

Failure cut_off(const std::string& format) {
  return Failure("the " + format + " data is cut off, or is of another format",
                 "if the file is incomplete, fetch it again, or wait until it has been written");
}

// Convoy has the file open, and sends the bytes that are asked for.
class RemoteFile final : public arrow::io::RandomAccessFile {
 public:
  explicit RemoteFile(int64_t size) : size_(size) {}

  // Fewer, if the file is that short.
  std::string bytes_at(int64_t at, int64_t count) {
    return checked(ReadAt(std::max<int64_t>(at, 0), count))->ToString();
  }
  int64_t size() const { return size_; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> Tell() const override { return place_; }
  arrow::Status Seek(int64_t place) override {
    if (place < 0 || place > size_) return arrow::Status::IOError("a position is outside the file");
    place_ = place;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t count, void* into) override {
    count = std::clamp<int64_t>(count, 0, size_ - place_);
    for (int64_t done = 0; done < count; done += std::ssize(body_.view())) {
      body_.truncate(0);
      typed::add(body_, Tag::Integer, place_ + done);
      typed::add(body_, Tag::Integer, std::min(count - done, most_wanted_bytes));
      send(Kind::Want, body_.view());
      body_.truncate(0);
      receive(body_);
      std::memcpy(static_cast<char*>(into) + done, body_.data(), body_.size());
    }
    place_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(
        std::shared_ptr<arrow::Buffer> bytes,
        arrow::AllocateBuffer(std::clamp<int64_t>(count, 0, size_ - place_), memory()));
    ARROW_RETURN_NOT_OK(Read(bytes->size(), bytes->mutable_data()));
    return bytes;
  }

 private:
  int64_t size_;
  int64_t place_ = 0;
  Buffer body_;
};

// Tells Convoy the schema, learns which columns it wants, and sends their rows.
class RowSender {
 public:
  RowSender(const arrow::Schema& schema, const std::optional<std::vector<int64_t>>& group_rows = {},
            uint64_t version = 0) {
    Buffer body;
    const auto groups = group_rows.value_or(std::vector<int64_t>());
    group_rows ? typed::add(body, Tag::Integer, std::reduce(groups.begin(), groups.end()))
               : typed::add_null(body);
    typed::add(body, Tag::Integer, version);
    typed::add_nested(body, Tag::List, [&] {
      for (const int64_t rows : groups) typed::add(body, Tag::Integer, rows);
    });
    for (const auto& field : schema.fields()) {
      typed::add_text(body, Tag::RawText, field->name());
      typed::add_text(body, Tag::Text, postgres_type(*field));
      typed::add(body, Tag::Bool, may_have_nanoseconds(*field->type()));
    }
    send(Kind::Schema, body.view());
    if (receive(selection_) != Kind::Select) return;
    auto rest = selection_.view();
    most_row_bytes_ = typed::take(rest).as<uint64_t>();
    first_group_ = typed::take(rest).as<uint64_t>();
    end_group_ = typed::take(rest).as<uint64_t>();
    std::set<int> columns;
    while (!rest.empty()) {
      const auto field = fields_.emplace_back(typed::take(rest));
      if (field.tag == Tag::Integer) columns.insert(field.as<int>());
    }
    columns_.assign(columns.begin(), columns.end());
  }

  // A format with no row groups counts as one.
  bool wants_group(uint64_t number) const { return number >= first_group_ && number < end_group_; }
  // In the file's order.
  const std::vector<int>& columns() const { return columns_; }

  // A batch has just those columns. `coarse` is as for appender_of.
  void add(const arrow::RecordBatch& batch, const BatchPointer& coarse, uint32_t group,
           int64_t rows_before) {
    std::vector<AppendValue> appenders;
    for (const auto field : fields_) {
      if (field.tag != Tag::Integer) {
        appenders.emplace_back([field](int64_t /*place*/, Buffer& out) {
          field.tag == Tag::Null ? typed::add_null(out)
                                 : typed::add_text(out, field.tag, field.data);
        });
        continue;
      }
      const auto place =
          static_cast<int>(std::ranges::lower_bound(columns_, field.as<int>()) - columns_.begin());
      appenders.push_back(
          appender_of(batch.column(place), coarse ? coarse->column(place) : nullptr));
    }
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      const size_t bytes =
          typed::add_row(rows_, group, static_cast<uint32_t>(rows_before + row + 1), [&] {
            for (const auto& append : appenders) append(row, rows_);
          });
      if (bytes > most_row_bytes_) {
        throw Failure((group == 0 ? "" : "row group " + std::to_string(group) + ", ") + "row " +
                          std::to_string(rows_before + row + 1) + " is longer than the limit of " +
                          std::to_string(most_row_bytes_) + " bytes",
                      hint_for_each("if it is right, raise MaxRecordSize",
                                    "if it is right, raise --max-record-size"));
      }
      if (rows_.size() >= message_bytes) flush();
    }
  }

  void flush() {
    send(Kind::Rows, rows_.view());
    rows_.truncate(0);
  }

 private:
  Buffer selection_;
  std::vector<typed::Value> fields_;  // They point into the selection.
  std::vector<int> columns_;
  uint64_t most_row_bytes_ = 0;
  uint64_t first_group_ = 0;
  uint64_t end_group_ = 0;
  Buffer rows_;
};

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

class ParquetFile {
 public:
  explicit ParquetFile(std::shared_ptr<RemoteFile> file) : file_(std::move(file)) {
    const auto end = file_->bytes_at(file_->size() - 8, 8);
    if (end.ends_with("PARE")) {
      throw Failure("the Parquet file is encrypted, which Convoy cannot read");
    }
    if (file_->size() < 12 || !end.ends_with("PAR1")) throw cut_off("Parquet");
    if (typed::load<uint32_t>(end.data()) > most_footer_bytes) {
      throw Failure("the Parquet footer claims more than the limit of 128 MB",
                    "the file may be damaged");
    }
    uint32_t size = typed::load<uint32_t>(end.data());
    if (size > file_->size() - 12) throw cut_off("Parquet");
    const auto footer = file_->bytes_at(file_->size() - 8 - size, size);
    version_ = std::hash<std::string>()(footer) | 1;
    footer_ = parquet::FileMetaData::Make(footer.data(), &size);
  }

  void send_rows() {
    const auto reader = open(arrow::TimeUnit::NANO);
    std::shared_ptr<arrow::Schema> schema;
    check(reader->GetSchema(&schema));
    // Some writers leave the file's own count at 0.
    int64_t rows = 0;
    std::vector<int64_t> group_rows;
    for (int group = 0; group < footer_->num_row_groups(); ++group) {
      const int64_t count = footer_->RowGroup(group)->num_rows();
      if (count < 0 || count > UINT32_MAX) {
        throw std::runtime_error("a row group has an impossible number of rows");
      }
      rows += group_rows.emplace_back(count);
    }
    if (footer_->num_rows() != 0 && footer_->num_rows() != rows) {
      throw std::runtime_error("its row groups do not add up to its number of rows");
    }
    RowSender sender(*schema, group_rows, version_);
    for (const int column : sender.columns()) {
      add_leaves(reader->manifest().schema_fields.at(column), leaves_);
    }
    const bool has_int96 = std::ranges::any_of(leaves_, [&](int leaf) {
      return footer_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
    });
    const auto coarse = has_int96 ? open(arrow::TimeUnit::MILLI) : nullptr;
    for (int group = 0; group < footer_->num_row_groups(); ++group) {
      if (sender.wants_group(group)) send_group(group, *reader, coarse.get(), sender);
    }
    sender.flush();
  }

 private:
  // With a buffered stream, a column takes the memory of one page, and not of its whole row group.
  std::unique_ptr<parquet::arrow::FileReader> open(arrow::TimeUnit::type int96_unit) const {
    parquet::ReaderProperties pages(memory());
    pages.enable_buffered_stream();
    pages.set_buffer_size(
        std::clamp((8 << 20) / std::max(footer_->num_columns(), 1), 8 << 10, 1 << 20));
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties columns;
    columns.set_pre_buffer(false);
    columns.set_coerce_int96_timestamp_unit(int96_unit);
    columns.set_arrow_extensions_enabled(true);
    columns.set_smallest_decimal_enabled(true);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, pages, footer_));
    return checked(builder.memory_pool(memory())->properties(columns)->Build());
  }

  void send_group(int number, parquet::arrow::FileReader& reader,
                  parquet::arrow::FileReader* coarse, RowSender& sender) const {
    const auto group = footer_->RowGroup(number);
    // The footer does not tell how large the rows are once a dictionary's entries are in their
    // places. So batches start small, and grow while that is safe.
    int64_t batch_rows = 0;
    const auto set_batch_rows = [&](int64_t count) {
      batch_rows = std::clamp<int64_t>(count, 1, most_batch_rows);
      reader.set_batch_size(batch_rows);
      if (coarse != nullptr) coarse->set_batch_size(batch_rows);
    };
    // With no column to read, the first size holds for good.
    set_batch_rows(leaves_.empty() ? most_batch_rows : 8);
    const auto batches_of = [&](parquet::arrow::FileReader& whole) {
      return checked(whole.GetRecordBatchReader({number}, leaves_));
    };
    const auto batches = batches_of(reader);
    const auto coarse_batches = coarse != nullptr ? batches_of(*coarse) : nullptr;
    int64_t rows = 0;
    while (const auto batch = checked(batches->Next())) {
      check(batch->Validate());
      sender.add(*batch, coarse_batches ? checked(coarse_batches->Next()) : nullptr, number + 1,
                 rows);
      rows += batch->num_rows();
      const int64_t bytes = std::max<int64_t>(arrow::util::TotalBufferSize(*batch), 1);
      set_batch_rows(std::min(batch_rows * 4, batch->num_rows() * batch_bytes / bytes));
    }
    if (rows != group->num_rows()) {
      throw std::runtime_error("row group " + std::to_string(number + 1) + " has " +
                               std::to_string(rows) + " rows, and the footer says " +
                               std::to_string(group->num_rows()));
    }
  }

  std::shared_ptr<RemoteFile> file_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  uint64_t version_ = 0;
  std::vector<int> leaves_;
};

void send_batch(const BatchPointer& whole, int64_t& rows, RowSender& sender) {
  const auto batch = checked(whole->SelectColumns(sender.columns()));
  // Unlike Parquet's, the offsets in these arrays come straight from the file.
  check(batch->ValidateFull());
  sender.add(*batch, nullptr, 0, std::exchange(rows, rows + batch->num_rows()));
}

void send_arrow_rows(const std::shared_ptr<RemoteFile>& file) {
  const arrow::ipc::IpcReadOptions options{.memory_pool = memory(), .use_threads = false};
  int64_t rows = 0;
  const bool is_stream = file->bytes_at(0, 6) != "ARROW1";
  // A stream need not have its end marker, but without it one that is cut off could look whole.
  const auto end = is_stream ? std::string("\xFF\xFF\xFF\xFF\0\0\0\0", 8) : "ARROW1";
  if (file->bytes_at(file->size() - std::ssize(end), 8) != end) throw cut_off("Arrow");
  if (!is_stream) {
    const auto reader = checked(arrow::ipc::RecordBatchFileReader::Open(file, options));
    RowSender sender(*reader->schema());
    if (!sender.wants_group(0)) return;
    for (int i = 0; i < reader->num_record_batches(); ++i) {
      send_batch(checked(reader->ReadRecordBatch(i)), rows, sender);
    }
    return sender.flush();
  }
  check(file->Seek(0));
  const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(file, options));
  RowSender sender(*reader->schema());
  if (!sender.wants_group(0)) return;
  while (const auto batch = checked(reader->Next())) send_batch(batch, rows, sender);
  if (checked(file->Tell()) != file->size()) {
    throw Failure("more data follows the end of the Arrow stream", "load each stream by itself");
  }
  sender.flush();
}

}  // namespace

void read_file(const std::string& format, int64_t size) {
  arrow::util::InitializeUTF8();
  const auto file = std::make_shared<RemoteFile>(size);
  format == "Parquet" ? ParquetFile(file).send_rows() : send_arrow_rows(file);
}

}  // namespace convoy::arrow_program
