#include "common/stores/archives/detect_container.h"

#include <algorithm>
#include <charconv>

#include "common/stores/archives/archive_cursor.h"
#include "common/stores/archives/decompress.h"

namespace convoy {
namespace {

constexpr size_t tar_name_bytes = 100;
constexpr size_t tar_checksum_offset = 148;
constexpr size_t tar_checksum_bytes = 8;

// A header starts with a name that is padded with NULs, and goes on with numbers in octal.
bool may_become_tar_header(std::string_view start) {
  const auto field = start.substr(0, tar_name_bytes);
  const auto name = field.substr(0, field.find('\0'));
  const auto mode = start.substr(field.size(), 8);
  return std::ranges::none_of(name, [](char c) { return is_ascii(c) && c < ' '; }) &&
         field.find_first_not_of('\0', name.size()) == std::string_view::npos &&
         std::ranges::all_of(mode, [](char c) { return is_digit(c) || c == ' ' || c == '\0'; });
}

// The oldest tar format has no magic number, but every one has this checksum.
bool is_tar_header(std::string_view start) {
  if (start.size() < tar_block_bytes) return false;
  std::string header(start.substr(0, tar_block_bytes));
  if (header.find('\0') == std::string::npos) return false;
  const auto digits = trim(start.substr(tar_checksum_offset, tar_checksum_bytes));
  unsigned stated = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), stated, 8);
  header.replace(tar_checksum_offset, tar_checksum_bytes, tar_checksum_bytes, ' ');
  unsigned sum = 0;
  for (const char byte : header) sum += static_cast<unsigned char>(byte);
  return sum == stated;
}

// As much as a tar header takes. Empty if the compression is damaged.
Buffer start_of(InputFile& file, Compression compression) {
  const auto stream = decompress(file, compression);
  Buffer start;
  try {
    while (start.size() < tar_block_bytes && stream->read(start, tar_block_bytes - start.size())) {
      // The first records of a slow pipe must not wait for later ones.
      if (file.is_dry() && !may_become_tar_header(start.view())) break;
      file.wait();
    }
  } catch (const DamagedInput&) {
    return {};
  }
  return start;
}

bool starts_as_tar(std::string_view start) {
  // A header with this magic number and a wrong checksum is that of a damaged tar file.
  constexpr size_t magic_offset = 257;
  const auto magic = start.substr(std::min(magic_offset, start.size()));
  return is_tar_header(start) || (magic.starts_with("ustar") && start[magic_offset - 1] == '\0');
}

// No tar file does, even if it is damaged or cut off.
bool starts_as_text(std::string_view start) {
  return start.find('\0') == std::string_view::npos && !may_become_tar_header(start);
}

// Binary records may start with any bytes, but will not go on to decompress by chance.
bool starts_to_decompress(InputFile& file, Compression compression) {
  constexpr size_t proof_bytes = 256;
  const auto stream = decompress(file, compression);
  try {
    for (Buffer start; start.size() < proof_bytes; file.wait()) {
      if (!stream->read(start, proof_bytes - start.size())) break;
    }
  } catch (const DamagedInput&) {
    return false;
  }
  return true;
}

}  // namespace

Container detect_container(InputFile& file, Content content) {
  const auto named = container_by_name(file.name());
  const bool trusts_magic = content == Content::Text || named != Container();
  if (file.starts_with("PK\3\4") && (trusts_magic || is_whole_zip(file))) {
    return {.archive = ArchiveFormat::Zip};
  }
  auto compression = compression_by_magic(file);
  if (compression != Compression::None && !trusts_magic &&
      !starts_to_decompress(file, compression)) {
    compression = Compression::None;
  }
  const auto start = start_of(file, compression);
  if (starts_as_tar(start.view())) return {compression, ArchiveFormat::Tar};
  if (compression == Compression::None) return named;
  // Many a file that is called .tar.gz is only compressed.
  const bool is_tar = named.archive == ArchiveFormat::Tar && !starts_as_text(start.view());
  return {compression, is_tar ? ArchiveFormat::Tar : ArchiveFormat::None};
}

}  // namespace convoy
