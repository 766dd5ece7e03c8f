#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/messages/split.h"
#include "worker/convert/value.h"
#include "worker/formats/tokenizer.h"

namespace convoy {

// Turns the bytes of a split into records of the schema. The plan must outlive it.
class DelimitedReader {
 public:
  enum class Shape : uint8_t { Good, Logged, Malformed };

  // Lives until the next call to `next`.
  struct Record {
    Shape shape = Shape::Good;
    std::span<const Value> fields;
    std::string_view text;
    uint64_t line = 0;
    std::string problem;  // Unless the shape is good.
  };

  explicit DelimitedReader(const ReaderPlan& plan);

  void open(const Split& split, std::string_view bytes);
  bool next(Record& record);

  // Whether every field of the split is known to be storable.
  bool storable() const { return storable_; }
  uint64_t lines() const { return tokenizer_.lines(); }

 private:
  bool is_blank_line(const Tokenizer::Record& tokens) const;
  void check_count(const Tokenizer::Record& tokens, Record& record) const;
  void check_defect(const Tokenizer::Record& tokens, Record& record) const;
  std::string_view tidy(const Tokenizer::Field& field, size_t index, Record& record);

  const ReaderPlan* plan_;
  Tokenizer tokenizer_;
  std::vector<Value> values_;
  std::vector<std::string> unescaped_;
  bool tidies_all_;
  uint64_t first_line_ = 1;
  bool storable_ = false;
};

}  // namespace convoy
