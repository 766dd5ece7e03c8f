#pragma once

#include <vector>

#include "common/formats/record_reader.h"

namespace convoy {

// Reads rows as COPY TO writes them, which is never with an octal or hexadecimal escape.
class CopyTextReader final : public RecordReader {
 public:
  explicit CopyTextReader(size_t fields) : values_(fields), unescaped_(fields) {}

  void open(const Split& split, std::string_view bytes) override;
  bool next(Record& record) override;
  bool storable() const override { return storable_; }
  uint64_t lines() const override { return lines_; }

 private:
  Value unescape(std::string_view text, size_t index);

  std::vector<Value> values_;
  std::vector<std::string> unescaped_;
  std::vector<uint64_t> marks_;
  std::string_view data_;
  size_t offset_ = 0;
  uint64_t first_line_ = 1;
  uint64_t lines_ = 0;
  bool storable_ = false;
};

}  // namespace convoy
