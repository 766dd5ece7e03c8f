#pragma once

// The first rows of a delimited file, under one guess at its dialect.

#include <string>
#include <vector>

#include "common/messages/layout.h"

namespace convoy::survey {

struct SampleRow {
  std::string text;
  uint64_t line = 0;
  std::vector<std::string> fields;
  bool is_sound = true;  // Its quotes are where quotes belong.

  size_t width() const { return fields.size(); }
  size_t filled() const;
  // Less the empty fields at its end.
  size_t used_width() const;
  bool is_blank() const { return filled() == 0; }
  // Whether it has something in more than half of so many fields. A data frame's index has no name.
  bool fills(size_t columns) const {
    return filled() * 2 > columns || (columns == 2 && used_width() == 2);
  }
};
using SampleRows = std::vector<SampleRow>;

struct Sample {
  std::string text;  // Whole lines, in UTF-8.
  bool cr_ends_record = false;
  bool is_all = false;

  SampleRows rows(const Dialect& dialect) const;
};

// Of a spelling that is no number too.
bool is_date(std::string_view field);
// Whether it is a number, a date or a truth value, and so most likely no column's name.
bool is_value(std::string_view field);
// The width above 1 that takes up most of the rows from `first` on; 1 if there is none.
size_t usual_width(const SampleRows& rows, size_t first);

}  // namespace convoy::survey
