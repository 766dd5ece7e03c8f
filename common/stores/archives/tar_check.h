#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace convoy {

constexpr size_t tar_block_bytes = 512;

// Watches the bytes of a tar file as libarchive reads them, for signs of lost data that libarchive
// passes over. Calls throw DamagedInput.
class TarCheck {
 public:
  explicit TarCheck(std::string file_name) : file_name_(std::move(file_name)) {}

  // Takes the decompressed bytes in order. The data of members may be left out. Throws if the file
  // continues a member from an earlier volume.
  void see(uint64_t byte_offset, std::string_view bytes);
  // libarchive has found no header at this offset. From now on `see` throws for all but zeros.
  void end_members_at(uint64_t byte_offset);
  // Once all bytes are seen. Throws unless the zeros are as many as a tar file ends with.
  void finish() const;

 private:
  void check_nothing_follows() const;

  std::string file_name_;
  std::string start_;
  uint64_t size_ = 0;
  uint64_t nonzero_end_ = 0;  // The offset after the last byte that is not zero.
  uint64_t members_end_ = UINT64_MAX;
};

}  // namespace convoy
