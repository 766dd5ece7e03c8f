#pragma once

#include <memory>
#include <string>

#include "common/stores/input_file.h"
#include "common/stores/stream.h"

namespace convoy {

// The bytes of a file, decompressed. An archive must have just one member, and gives the bytes of
// that. `file` must outlive the stream.
struct Decompressed {
  std::unique_ptr<ByteStream> stream;
  bool was_compressed = false;
};
Decompressed open_decompressed(InputFile& file, RecordFormat format);

// `start`, then the rest of `source`, converted from `charset` to UTF-8. A last character that is
// cut short costs its record, unless `whole_file` names a file that it is to fail.
std::unique_ptr<ByteStream> to_utf8(Buffer start, std::unique_ptr<ByteStream> source,
                                    const std::string& charset, std::string whole_file);

}  // namespace convoy
