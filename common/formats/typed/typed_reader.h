#pragma once

#include "common/batch/typed_row.h"
#include "common/buffer.h"
#include "common/formats/record_reader.h"

namespace convoy {

// The option of a FileFormat with typed rows that says what becomes of nanoseconds.
constexpr const char* nanoseconds_attribute = "Nanoseconds";

// What a field makes of a value.
enum class FieldForm : uint8_t { Plain, Json, Bytes };

// Reads typed rows. The text of a record is its row. The plan must outlive it.
class TypedReader final : public RecordReader {
 public:
  explicit TypedReader(const ReaderPlan& plan);

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  bool next_row(Record& record, ColumnBatch& batch, RowNumber row) override;
  bool storable() const override { return false; }
  uint64_t lines() const override { return rows_; }

 private:
  // What the inner loop needs of a field, kept close together.
  struct Rule {
    FieldForm form;
    uint64_t most_characters;
  };

  bool start_record(Record& record);
  // It lives until the next record.
  Value text_of(typed::Value value, size_t field, Record& record);

  const ReaderPlan* plan_;
  bool takes_nanoseconds_;
  std::vector<Rule> rules_;
  std::vector<Buffer> texts_;
  std::vector<Value> values_;
  std::string_view rest_;
  uint64_t first_line_ = 1;
  uint64_t rows_ = 0;
};

// What the file calls each field that it holds.
std::vector<std::string> keys_of(const ReaderPlan& plan);

// A bad row is kept as a line of JSON. Loading that line gives each field the text that the row
// would have.
std::unique_ptr<RecordPrinter> make_typed_printer(const ReaderPlan& plan);

}  // namespace convoy
