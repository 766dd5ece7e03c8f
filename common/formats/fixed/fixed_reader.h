#pragma once

// Readers of the formats in which the schema says where each field lies.

#include <vector>

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/fields/codec.h"
#include "common/formats/fixed/framing.h"
#include "common/formats/record_reader.h"

namespace convoy {

class FixedReader : public RecordReader {
 public:
  bool next_row(Record& record, ColumnBatch& batch, RowNumber row) final;
  bool storable() const final { return false; }

 protected:
  explicit FixedReader(const ReaderPlan& plan);

  void start(Record& record, std::string_view text, uint64_t line);
  // Sets the record's values. `indicators` is empty if the file has none.
  void decode(std::span<const std::string_view> parts, std::string_view indicators, Record& record);

  const ReaderPlan* plan_;
  FieldCodec codec_;

 private:
  std::vector<Value> values_;
  std::vector<Buffer> texts_;
  // Empty unless the rows go to a batch. A field that has a value here has no text.
  std::vector<Datum> binary_;
};

// The binary formats, and Text with indicators.
class FramedReader final : public FixedReader {
 public:
  explicit FramedReader(const ReaderPlan& plan) : FixedReader(plan), framing_(plan) {}

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  uint64_t lines() const override { return records_; }

 private:
  Framing framing_;
  std::string_view rest_;
  uint64_t byte_offset_ = 0;
  uint64_t first_record_ = 1;
  uint64_t records_ = 0;
};

// Text without indicators. Its splits are in UTF-8 like those of any text, but widths count the
// file's own bytes.
class TextReader final : public FixedReader {
 public:
  explicit TextReader(const ReaderPlan& plan);

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  uint64_t lines() const override { return tokenizer_.lines(); }

 private:
  bool is_blank_line(const Tokenizer::Record& line);
  // As the file has it.
  std::string_view original(std::string_view text);
  void check_width(size_t bytes, Record& record) const;

  Tokenizer tokenizer_;
  std::optional<Charset> charset_;
  std::string original_;
  std::vector<std::string_view> parts_;
  uint64_t width_ = 0;
  uint64_t first_line_ = 1;
};

}  // namespace convoy
