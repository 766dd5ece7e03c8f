#pragma once

// The start of a file, and its rows under one guess at its dialect.

#include <string>
#include <vector>

#include "coordinator/sniff/cell.h"
#include "coordinator/sniff/declared.h"

namespace convoy::sniff {

struct SampleRow {
  std::string text;
  uint64_t line = 0;
  std::vector<std::string> fields;
  std::vector<bool> are_quoted;
  bool is_sound = true;  // Its quotes are where quotes belong.

  size_t width() const { return fields.size(); }
  size_t filled() const;
  // Less the empty fields at its end.
  size_t used_width() const;
  bool is_blank() const { return is_sound && filled() == 0; }
  bool is_comment() const;
  // Whether it has something in more than half of so many fields. A data frame's index has no name.
  bool fills(size_t columns) const {
    return filled() * 2 > columns || (columns == 2 && used_width() == 2);
  }
  // Empty for a field that the row lacks.
  Cell cell(size_t column) const;
  size_t count(Cell wanted) const;

  mutable std::vector<Cell> cells;  // Found when they are first wanted.
};
using SampleRows = std::vector<SampleRow>;

struct Sample {
  std::string text;  // In UTF-8. It may end in the middle of a row.
  std::string marked_charset;
  bool cr_ends_record = false;
  bool is_all = false;
  FileFormatPlan file;  // If it has a format with typed rows, there is no text.

  SampleRows rows(const Dialect& dialect) const;
};

// Throws Failure if the file is not text, and OpenQuestions.
Sample read_sample(const std::string& path, const Declared& declared);

// The width above 1 that takes up most of the rows from `first` on; 1 if there is none.
size_t usual_width(const SampleRows& rows, size_t first);

}  // namespace convoy::sniff
