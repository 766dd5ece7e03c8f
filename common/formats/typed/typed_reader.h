#pragma once

#include "common/buffer.h"
#include "common/formats/record_reader.h"

namespace convoy {

// The option of a FileFormat with typed rows that says what becomes of nanoseconds.
constexpr const char* nanoseconds_attribute = "Nanoseconds";

// Reads typed rows. The text of a record is its row. The plan must outlive it.
class TypedReader final : public RecordReader {
 public:
  explicit TypedReader(const ReaderPlan& plan);

  // From now on `next` leaves the fields out, for a caller that may do without their text.
  void defer_fields() { defers_fields_ = true; }
  void add_fields(Record& record);

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  bool storable() const override { return false; }
  uint64_t lines() const override { return rows_; }

 private:
  enum class Form : uint8_t { Plain, Json, Bytes };

  const ReaderPlan* plan_;
  bool takes_nanoseconds_;
  bool defers_fields_ = false;
  std::vector<Form> forms_;
  std::vector<Buffer> texts_;
  std::vector<Value> values_;
  std::string_view rest_;
  uint64_t first_line_ = 1;
  uint64_t rows_ = 0;
};

// What the file calls each field that it holds.
std::vector<std::string> keys_of(const ReaderPlan& plan);
// One line, in which a bad row is kept.
void append_row_as_json(std::string_view row, const std::vector<std::string>& keys, Buffer& out);
// As Origin has it.
std::string section_of(std::string_view row);

}  // namespace convoy
