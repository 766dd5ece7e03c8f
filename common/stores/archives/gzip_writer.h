#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "common/buffer.h"

struct isal_zstream;

namespace convoy {

// Makes one gzip member, several times as fast as zlib does.
class GzipWriter {
 public:
  GzipWriter();
  GzipWriter(const GzipWriter&) = delete;
  ~GzipWriter();

  // Returns what there is to write so far, which lives until the next call.
  std::string_view compress(std::string_view bytes, bool is_last);

 private:
  std::unique_ptr<isal_zstream> state_;
  std::vector<uint8_t> tables_;
  Buffer out_;
};

}  // namespace convoy
