#pragma once

// Where the columns of a file stand, if blanks align them.

#include "coordinator/sniff/sample.h"

namespace convoy::sniff {

class Grid {
 public:
  Grid() = default;
  // From the rows of this width, from `first` on. Columns that do not line up have no place.
  Grid(const SampleRows& rows, size_t first, size_t width);

  // Whether a word of this row stands in another column than its number says. The row then has
  // an empty value, and a value with a blank in it to make up for that.
  bool is_shifted(std::string_view row) const;

 private:
  // The edges that most of a column's values share.
  struct Edges {
    std::optional<size_t> left;
    std::optional<size_t> right;
  };
  std::vector<Edges> columns_;
};

}  // namespace convoy::sniff
