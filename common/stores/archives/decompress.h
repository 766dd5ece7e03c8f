#pragma once

#include <memory>

#include "common/stores/archives/container.h"
#include "common/stores/input_file.h"
#include "common/stores/stream.h"

namespace convoy {

// By the file's first bytes.
Compression compression_by_magic(InputFile& file);

// With Compression::None, the bytes as they are. `file` must outlive the stream.
std::unique_ptr<ByteStream> decompress(InputFile& file, Compression compression);

}  // namespace convoy
