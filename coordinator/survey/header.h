#pragma once

// Which of a delimited file's first rows are titles, which is the header, and where data begins.

#include "coordinator/survey/layout.h"

namespace convoy::survey {

struct NamingRow {
  size_t index = 0;
  size_t matches = 0;
};

// The row, from `first` on, that has the most of these names. `keys` are by `key_of`.
NamingRow find_naming_row(const SampleRows& rows, size_t first, bool must_be_first,
                          const std::vector<std::string>& keys);

// Fills in all of the layout but its dialect. Throws OpenQuestion.
void find_header(const std::string& path, const SampleRows& rows, size_t first, NamingRow naming,
                 const Declared& declared, const std::vector<const catalog::Column*>& columns,
                 Layout& layout);

}  // namespace convoy::survey
