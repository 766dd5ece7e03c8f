#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/file.h"
#include "common/formats/output_names.h"
#include "common/stores/archives/gzip_writer.h"

struct archive;

namespace convoy {

// Adds bytes to the end of a file: as they are, as one more gzip or zstd member, or as the one
// member of a zip file.
class Compressor {
 public:
  // `shown_path` is the file's final path, which names it in messages and a zip file's member.
  Compressor(const std::string& path, std::string shown_path, OutputCompression compression,
             uint64_t zip_bytes = 0);

  void write(std::string_view bytes);
  // Once, after the last write.
  void finish();

 private:
  struct Abandon {
    void operator()(archive* handle) const;
  };
  void put(std::string_view bytes);
  void check(bool succeeded) const;

  File file_;
  std::string shown_path_;
  std::optional<GzipWriter> gzip_;
  std::unique_ptr<archive, Abandon> archive_;
};

}  // namespace convoy
