#pragma once

// What the binary forms of a query's rows share.

#include "common/formats/record_reader.h"

namespace convoy {

// Gives each value's text too, to those who ask for that.
class BinaryRowReader : public RecordReader {
 public:
  explicit BinaryRowReader(size_t columns) : own_(columns, 1), texts_(columns) {}

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  bool next_row(Record& record, ColumnBatch& batch, RowNumber row) override = 0;
  uint64_t lines() const override { return rows_; }

 protected:
  std::string_view unread() const { return rest_; }
  void end_row(Record& record, size_t bytes) {
    record.text = {rest_.data(), bytes};
    record.line = first_line_ + rows_++;
    rest_.remove_prefix(bytes);
  }

 private:
  ColumnBatch own_;
  Arena printed_;
  std::vector<Value> texts_;
  std::string_view bytes_;
  std::string_view rest_;
  uint64_t first_line_ = 1;
  uint64_t rows_ = 0;
};

// Prints a row as a line of COPY's text format.
std::unique_ptr<RecordPrinter> make_row_printer(std::unique_ptr<RecordReader> reader);

}  // namespace convoy
