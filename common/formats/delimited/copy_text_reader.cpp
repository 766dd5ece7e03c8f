#include "common/formats/delimited/copy_text_reader.h"

#include <fmt/core.h>

#include <bit>

#include "common/formats/delimited/marks.h"
#include "common/formats/delimited/tokenizer.h"
#include "common/text.h"

namespace convoy {

void CopyTextReader::open(const Split& split, std::string_view bytes) {
  data_ = bytes;
  offset_ = 0;
  first_line_ = split.first_line;
  lines_ = 0;
  storable_ = is_storable(bytes);
  mark_bytes(bytes, {'\t', '\n', '\\', '\t', '\t', '\t'}, marks_);
}

Value CopyTextReader::unescape(std::string_view text, size_t index) {
  if (text == "\\N") return {};
  auto& out = unescaped_[index];
  out.clear();
  append_unescaped(text, out);
  return Value(out);
}

bool CopyTextReader::next(Record& record) {
  const auto data = data_;
  if (offset_ == data.size()) return false;
  Value* const values = values_.data();
  const size_t wanted = values_.size();
  size_t count = 0;
  size_t start = offset_;
  size_t word = start / 64;
  bool escaped = false;
  for (uint64_t bits = marks_[word] >> start % 64 << start % 64;; bits &= bits - 1) {
    while (bits == 0) bits = marks_[++word];
    const size_t end = word * 64 + std::countr_zero(bits);
    const char mark = end < data.size() ? data[end] : '\n';
    if (mark == '\\') {
      escaped = true;
      continue;
    }
    const std::string_view text(data.data() + start, end - start);
    if (count < wanted) values[count] = escaped ? unescape(text, count) : Value(text);
    ++count;
    escaped = false;
    start = end + 1;
    if (mark == '\n') break;
  }
  record.shape = Shape::Good;
  record.refusal.reset();
  record.fields = values_;
  record.text = {data.data() + offset_, start - 1 - offset_};
  record.line = first_line_ + lines_;
  if (count != wanted) [[unlikely]] {
    record.flag(Tolerance::Refuse,
                fmt::format("the row has {} columns and the schema has {}", count, wanted));
  }
  lines_ += start <= data.size() ? 1 : 0;
  offset_ = std::min(start, data.size());
  return true;
}

}  // namespace convoy
