#include "common/stores/archives/tar_check.h"

#include <fmt/core.h>

#include <charconv>

#include "common/stores/stream.h"

namespace convoy {
namespace {

// Enough for the headers that come before the first member of a volume.
constexpr size_t start_bytes = size_t{16} << 10;

// A later volume may start with a label, of type V. In GNU's format a header of type M follows. In
// the pax format, a global header names the file that is continued.
bool continues_earlier_volume(std::string_view start) {
  constexpr size_t size_offset = 124;
  constexpr size_t size_bytes = 12;
  constexpr size_t type_offset = 156;
  while (start.size() >= tar_block_bytes) {
    const char type = start[type_offset];
    if (type == 'M') return true;
    if (std::string_view("VLKgx").find(type) == std::string_view::npos) return false;
    const auto digits = trim(start.substr(size_offset, size_bytes));
    size_t size = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), size, 8);
    start.remove_prefix(tar_block_bytes);
    if (type == 'g' &&
        start.substr(0, size).find(" GNU.volume.filename=") != std::string_view::npos) {
      return true;
    }
    const size_t blocks = (size + tar_block_bytes - 1) / tar_block_bytes;
    start.remove_prefix(std::min(start.size(), blocks * tar_block_bytes));
  }
  return false;
}

// A tar file ends with two blocks of zeros, and more that fill its last record. The size of a
// record is stored nowhere, and a large enough one would explain any zeros, so only the usual sizes
// count.
bool is_usual_padding(uint64_t zero_bytes, uint64_t file_bytes) {
  constexpr uint64_t default_record = 20 * tar_block_bytes;
  constexpr uint64_t tape_record = 126 * tar_block_bytes;
  constexpr uint64_t largest_record = uint64_t{4} << 20;
  const auto is_within = [&](uint64_t record) { return zero_bytes < 2 * tar_block_bytes + record; };
  const auto fills = [&](uint64_t record) { return file_bytes % record == 0 && is_within(record); };
  for (uint64_t record = tar_block_bytes; record <= largest_record; record *= 2) {
    if (fills(record)) return true;
  }
  return is_within(default_record) || fills(tape_record);
}

}  // namespace

void TarCheck::see(uint64_t byte_offset, std::string_view bytes) {
  if (byte_offset == start_.size() && start_.size() < start_bytes) {
    start_.append(bytes.substr(0, start_bytes - start_.size()));
    if (continues_earlier_volume(start_)) {
      throw DamagedInput(
          file_name_,
          "this is a later volume of a multi-volume tar archive, and it starts in the middle of a "
          "member",
          "extract all the volumes, as with tar -x -M -f 1.tar -f 2.tar, and load the files");
    }
  }
  size_ = byte_offset + bytes.size();
  if (const size_t last = bytes.find_last_not_of('\0'); last != std::string_view::npos) {
    nonzero_end_ = byte_offset + last + 1;
  }
  check_nothing_follows();
}

void TarCheck::end_members_at(uint64_t byte_offset) {
  members_end_ = byte_offset;
  check_nothing_follows();
}

// A member that is overwritten with zeros can leave the very bytes that joined tar files have.
void TarCheck::check_nothing_follows() const {
  if (nonzero_end_ <= members_end_) return;
  throw DamagedInput(file_name_,
                     fmt::format("the tar data goes on after the zeros at byte {}: either a member "
                                 "was overwritten with zeros, or tar files were joined",
                                 members_end_),
                     "fetch a damaged file again; for joined ones, load the separate files, or "
                     "extract them with tar -x --ignore-zeros");
}

void TarCheck::finish() const {
  // libarchive does not miss the zeros at the end, though only they show that no member is lost.
  if (size_ < members_end_ + tar_block_bytes) throw DamagedInput::cut_off(file_name_, "tar");
  if (is_usual_padding(size_ - members_end_, size_)) return;
  throw DamagedInput(
      file_name_,
      fmt::format("the tar data ends with {} bytes of zeros: either its last members were "
                  "overwritten with zeros, or it has unusual padding",
                  size_ - members_end_),
      "fetch a damaged file again; if tar -t lists every member, extract them and load the files");
}

}  // namespace convoy
