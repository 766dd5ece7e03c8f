#pragma once

// The framing of COPY data, in both of its formats.

#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/messages/batch.h"
#include "common/pg/work_table.h"

namespace convoy {

// A value in the text format, without its separator.
void append_copy_text(Buffer& out, std::string_view text);
void append_copy_bytea(Buffer& out, std::string_view bytes);

// Rewrites the values from `start` to the end of `out`, which are one for each slot in the text
// format and a line end, as the columns of a work table with arrays.
void gather_into_arrays(const pg::WorkLayout& layout, Buffer& out, size_t start);

// The rows of a batch, of which any run can be sent as one COPY.
class CopyRows {
 public:
  CopyRows(std::string_view bytes, CopyFormat format, size_t count)
      : bytes_(bytes), format_(format), count_(count) {}

  // The whole stream for rows `begin` to `end`.
  std::vector<std::string_view> stream(size_t begin, size_t end);

 private:
  void index();

  std::string_view bytes_;
  CopyFormat format_;
  size_t count_;
  std::vector<size_t> starts_;  // Found only when a part is asked for.
};

}  // namespace convoy
