#include "coordinator/report/lines.h"

#include "common/formats/field_layout.h"
#include "common/text.h"

namespace convoy::report {

Lines::Lines(size_t width, const std::string& charset, const BlockSink& out)
    : width_(width), out_(&out) {
  if (!charset.empty()) charset_.emplace(ordered_charset(charset));
}

void Lines::put(std::string_view text, size_t characters) {
  const size_t start = column_;
  column_ += characters;
  if (start >= width_) return;
  if (column_ > width_) {
    characters = width_ - start;
    text = first_characters(text, characters);
  }
  for (; text.ends_with(' '); --characters) text.remove_suffix(1);
  if (text.empty()) return;
  const size_t blanks = start - written_;
  char* const to = block_.room(blanks + text.size());
  std::memset(to, ' ', blanks);
  std::memcpy(to + blanks, text.data(), text.size());
  block_.grow(blanks + text.size());
  written_ = start + characters;
}

void Lines::add(std::string_view text) { put(text, count_characters(text)); }

void Lines::add_cell(std::string_view text, size_t width, bool is_right_aligned) {
  const size_t characters = count_characters(text);
  const size_t end = column_ + width;
  if (is_right_aligned && characters < width) column_ = end - characters;
  put(text, characters);
  move_to(end);
}

void Lines::add_dashes(size_t count) {
  const size_t end = column_ + count;
  add(std::string(std::min(count, width_), '-'));
  move_to(end);
}

void Lines::end_line() {
  block_.append('\n');
  column_ = written_ = 0;
  ++count_;
  if (block_.size() >= block_bytes) flush();
}

void Lines::flush() {
  if (block_.size() == 0) return;
  if (charset_) {
    (*out_)(charset_->encode(block_.view()));
  } else {
    (*out_)(block_.view());
  }
  block_.truncate(0);
}

}  // namespace convoy::report
