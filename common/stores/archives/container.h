#pragma once

// How a file holds its records: compressed or not, and in an archive or not.

#include <cstdint>
#include <string_view>

namespace convoy {

enum class Compression : uint8_t { None, Gzip, Zstd, Bzip2, Xz };
enum class ArchiveFormat : uint8_t { None, Zip, Tar };

struct Container {
  Compression compression = Compression::None;  // Of the whole file.
  ArchiveFormat archive = ArchiveFormat::None;

  bool operator==(const Container&) const = default;
};

// By the name's ending.
Container container_by_name(std::string_view path);

}  // namespace convoy
