#pragma once

#include <optional>

#include "common/buffer.h"
#include "common/charset.h"
#include "coordinator/report/spool.h"

namespace convoy::report {

// Builds the lines of a report. Each is cut at the width, and has no blanks at its end.
class Lines {
 public:
  // `out` must outlive it.
  Lines(size_t width, const std::string& charset, const BlockSink& out);

  void add(std::string_view text);
  // Pads `text` to `width` characters.
  void add_cell(std::string_view text, size_t width, bool is_right_aligned);
  void add_blanks(size_t count) { column_ += count; }
  void add_dashes(size_t count);
  // Adds blanks up to that column, counted from 0, unless the line is past it.
  void move_to(size_t column) { column_ = std::max(column_, column); }
  // It takes no room in its line.
  void add_form_feed() { block_.append('\f'); }
  void end_line();
  void flush();

  size_t column() const { return column_; }
  // Those that have ended.
  size_t count() const { return count_; }

 private:
  void put(std::string_view text, size_t characters);

  size_t width_;
  std::optional<Charset> charset_;
  const BlockSink* out_;
  Buffer block_;
  size_t column_ = 0;   // Where the next text goes.
  size_t written_ = 0;  // The blanks from here to `column_` are written only if text follows.
  size_t count_ = 0;
};

}  // namespace convoy::report
