#pragma once

#include <string>
#include <vector>

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/record_reader.h"

namespace convoy {

class DelimitedReader final : public RecordReader {
 public:
  explicit DelimitedReader(const ReaderPlan& plan);

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  bool storable() const override { return storable_; }
  uint64_t lines() const override { return tokenizer_.lines(); }

 private:
  [[gnu::noinline]] bool next_with_care(Record& record);
  bool is_blank_line(const Tokenizer::Record& tokens) const;
  void take_fields(const Tokenizer::Record& tokens, Record& record);
  bool ends_in_delimiters(std::string_view text, size_t count) const;
  void check_count(const Tokenizer::Record& tokens, Record& record) const;
  void check_defect(const Tokenizer::Record& tokens, Record& record) const;
  void find_nulls(std::span<const Tokenizer::Field> fields);
  std::string_view tidy(const Tokenizer::Field& field, size_t index, Record& record);

  const ReaderPlan* plan_;
  Tokenizer tokenizer_;
  std::vector<Value> values_and_end_;  // With the empty fields that must follow the values.
  std::span<Value> values_;
  std::vector<std::string> unescaped_;
  bool tidies_all_;
  Value empty_;
  std::vector<uint64_t> fast_limits_;  // Empty if every field needs a closer look.
  uint64_t first_line_ = 1;
  bool has_fast_path_ = false;  // For this split.
  bool storable_ = false;
};

}  // namespace convoy
