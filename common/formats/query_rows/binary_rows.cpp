#include "common/formats/query_rows/binary_rows.h"

#include "common/convert/copy_rows.h"

namespace convoy {
namespace {

class RowPrinter final : public RecordPrinter {
 public:
  explicit RowPrinter(std::unique_ptr<RecordReader> reader) : reader_(std::move(reader)) {}

  std::string_view line_of(std::string_view row) override {
    reader_->open({}, row);
    reader_->next(record_);
    line_.truncate(0);
    for (const auto value : record_.fields) {
      value ? append_copy_text(line_, *value) : line_.append("\\N");
      line_.append('\t');
    }
    return line_.view().substr(0, line_.size() - 1);
  }

 private:
  std::unique_ptr<RecordReader> reader_;
  RecordReader::Record record_;
  Buffer line_;
};

}  // namespace

void BinaryRowReader::open(const Split& split, std::string_view bytes) {
  bytes_ = rest_ = bytes;
  first_line_ = split.first_line;
  rows_ = 0;
}

bool BinaryRowReader::next(Record& record) {
  own_.reset(bytes_);
  printed_.clear();
  if (!next_row(record, own_, 0)) return false;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const auto value = own_.columns()[i][0];
    texts_[i] = !value.is_value()                ? Value()
                : value.is(Datum::Kind::Boolean) ? Value(value.is_true() ? "t" : "f")
                                                 : Value(printed_.text_of(value));
  }
  record.fields = texts_;
  return true;
}

std::unique_ptr<RecordPrinter> make_row_printer(std::unique_ptr<RecordReader> reader) {
  return std::make_unique<RowPrinter>(std::move(reader));
}

}  // namespace convoy
