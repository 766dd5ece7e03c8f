#pragma once

// The framing of COPY data, in both of its formats.

#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/messages/batch.h"

namespace convoy {

// A value in the text format, without its separator.
void append_copy_text(Buffer& out, std::string_view text);
void append_copy_bytea(Buffer& out, std::string_view bytes);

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
